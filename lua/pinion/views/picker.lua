local events = require("pinion.editor.events")
local focus = require("pinion.views.focus")

local M = {}

--- Pickers show one list at a time, and drop the one before.
local picking = false

---@return boolean
local function has_picker()
  local source = debug.getinfo(vim.ui.select, "S").source
  return source ~= "@vim/ui" and not vim.endswith(source, "vim/ui.lua")
end

---@param params { title: string, labels: string[] }
---@param chan integer
---@return table|function
function M.select(params, chan)
  if picking or not has_picker() or not focus.is_free(chan) then
    return { absent = true }
  end
  return function(done)
    events.fire({ name = "Question", data = { title = params.title } })
    local origin = focus.here()
    picking = true
    local ok, err = pcall(vim.ui.select, params.labels, { prompt = params.title, kind = "pinion" }, function(_, index)
      picking = false
      vim.schedule(function()
        if vim.api.nvim_get_current_win() == origin.win then
          focus.go(origin)
        end
        done({ index = index and index - 1 })
      end)
    end)
    if not ok then
      picking = false
      done(nil, tostring(err))
    end
  end
end

return M
