-- Text from a buffer as a part of a prompt: where it is from, and exactly what is selected, saved or not.
local regions = require("pinion.editor.regions")

local M = {}

---@param region pinion.Region
---@return string
local function quote(region)
  local text = regions.text(region)
  local fence = "```"
  while text:find(fence, 1, true) do
    fence = fence .. "`"
  end
  local path = vim.api.nvim_buf_get_name(0)
  local name = path == "" and "An unnamed buffer"
    or vim.fs.relpath(require("pinion.chat").current().state.cwd, path)
    or path
  -- A path in a folder such as `@types` would read as a mention.
  name = name:gsub("^@", "./@")
  local first, last = region.from[2], region.to[2]
  local lines = first == last and first or first .. "-" .. last
  local notes = (region.kind ~= "V" and " (the selected part)" or "") .. (vim.bo.modified and " (unsaved)" or "")
  return ("%s:%s%s\n%s%s\n%s\n%s"):format(name, lines, notes, fence, vim.bo.filetype, text, fence)
end

---@param command vim.api.keyset.create_user_command.command_args
---@return string
function M.of_command(command)
  return quote(regions.of_command(command))
end

--- The 'operatorfunc' behind <Plug>(PinionAttach).
---@param motion "line"|"char"|"block"
function M.operator(motion)
  local kind = ({ line = "V", char = "v", block = regions.BLOCK })[motion]
  local attachment = quote({ from = vim.fn.getpos("'["), to = vim.fn.getpos("']"), kind = kind, exclusive = false })
  -- The operator puts the cursor back when it ends.
  vim.schedule(function()
    require("pinion.chat").focus(attachment)
  end)
end

return M
