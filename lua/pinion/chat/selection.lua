-- Text from a buffer as a part of a prompt: where it is from, and exactly what is selected, saved or not.
local fn = vim.fn

local M = {}

---@param from integer[] As getpos() gives it
---@param to integer[]
---@param kind string "v", "V" or CTRL-V
---@param exclusive? boolean Default: as 'selection' says
---@return string
local function quote(from, to, kind, exclusive)
  local text = table.concat(fn.getregion(from, to, { type = kind, exclusive = exclusive }), "\n")
  local fence = "```"
  while text:find(fence, 1, true) do
    fence = fence .. "`"
  end
  local path = vim.api.nvim_buf_get_name(0)
  local name = path == "" and "An unnamed buffer"
    or vim.fs.relpath(require("pinion.chat").current().state.cwd, path)
    or path
  local lines = from[2] == to[2] and from[2] or from[2] .. "-" .. to[2]
  local notes = (kind ~= "V" and " (the selected part)" or "") .. (vim.bo.modified and " (unsaved)" or "")
  return ("%s:%s%s\n%s%s\n%s\n%s"):format(name, lines, notes, fence, vim.bo.filetype, text, fence)
end

--- The range of a command. Ex ranges are whole lines, so a Visual selection is recognised by its marks.
---@param command vim.api.keyset.create_user_command.command_args
---@return string
function M.of_command(command)
  local from, to = fn.getpos("'<"), fn.getpos("'>")
  local typed = fn.histget(":")
  local typed_lines = typed:find("^[%s%d%%.$,;+-]+Pi") and vim.endswith(typed, command.args)
  if from[2] ~= command.line1 or to[2] ~= command.line2 or fn.visualmode() == "" or typed_lines then
    return quote({ 0, command.line1, 1, 0 }, { 0, command.line2, 1, 0 }, "V")
  end
  local kind = fn.visualmode()
  -- A block made with `$` reaches the end of each line, which its mark, beyond the last line's end, cannot say.
  if kind == "\22" and to[3] > #fn.getline(to[2]) then
    kind = kind .. 1000000
  end
  return quote(from, to, kind)
end

--- The 'operatorfunc' behind <Plug>(PinionAttach).
---@param motion "line"|"char"|"block"
function M.operator(motion)
  local kind = ({ line = "V", char = "v", block = "\22" })[motion]
  local attachment = quote(fn.getpos("'["), fn.getpos("']"), kind, false)
  -- The operator puts the cursor back when it ends.
  vim.schedule(function()
    require("pinion.chat").focus(attachment)
  end)
end

return M
