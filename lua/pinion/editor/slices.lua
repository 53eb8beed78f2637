-- Work on many buffers, done a little at a time so that Neovim stays free to take keys.
local M = {}

local SLICE_NS = 4e6

--- Visits items in order, the first of them at once. An error ends the work, and goes to `done` or else to the user.
---@generic T
---@param items T[] More may be added meanwhile
---@param visit fun(item: T)
---@param done? fun(err?: string)
function M.each(items, visit, done)
  local index = 0
  local function slice()
    local deadline = vim.uv.hrtime() + SLICE_NS
    local ok, err = true, nil
    while ok and index < #items do
      if vim.uv.hrtime() > deadline then
        vim.defer_fn(slice, 1)
        return
      end
      index = index + 1
      ok, err = pcall(visit, items[index])
    end
    if done then
      done(not ok and tostring(err) or nil)
    elseif not ok then
      error(err, 0)
    end
  end
  slice()
end

--- Gives `done` what `find` has returned for the items, where it returned anything.
---@generic T
---@param items T[]
---@param find fun(item: T): any
---@param done fun(found: any[], err?: string)
function M.collect(items, find, done)
  local found = {}
  M.each(items, function(item)
    found[#found + 1] = find(item) or nil
  end, function(err)
    done(found, err)
  end)
end

return M
