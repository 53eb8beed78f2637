-- Parts of the current buffer that the user has picked.
local fn = vim.fn

local M = {}

M.BLOCK = "\22"

---@class (exact) pinion.Region
---@field from integer[] As getpos() gives it
---@field to integer[]
---@field kind string "v", "V" or CTRL-V, as getregion() takes it
---@field exclusive? boolean Default: as 'selection' says

--- The Visual selection, or else the last one.
---@return pinion.Region?
function M.visual()
  local kind = fn.mode()
  local from, to = fn.getpos("v"), fn.getpos(".")
  local reaches_ends = fn.getcurpos()[5] == vim.v.maxcol
  if not vim.list_contains({ "v", "V", M.BLOCK }, kind) then
    kind, from, to = fn.visualmode(), fn.getpos("'<"), fn.getpos("'>")
    reaches_ends = to[3] > #fn.getline(to[2])
  elseif from[2] > to[2] then
    from, to = to, from
  end
  if kind == "" or from[2] == 0 or to[2] == 0 or to[2] > fn.line("$") then
    return nil
  end
  -- A mark can lie beyond a line that has become shorter since.
  for _, position in ipairs({ from, to }) do
    position[3] = math.min(position[3], #fn.getline(position[2]) + 1)
  end
  -- A block made with `$` reaches the end of each line, which its corners cannot say.
  return { from = from, to = to, kind = kind == M.BLOCK and reaches_ends and kind .. 1000000 or kind }
end

--- The range of a command. Ex ranges are whole lines, so a Visual selection is recognised by its marks.
---@param command vim.api.keyset.create_user_command.command_args
---@return pinion.Region
function M.of_command(command)
  local visual, typed = command.range == 2 and M.visual(), fn.histget(":")
  local typed_lines = typed:find("^[%s%d%%.$,;+-]+Pi") and vim.endswith(typed, command.args)
  if visual and visual.from[2] == command.line1 and visual.to[2] == command.line2 and not typed_lines then
    return visual
  end
  return { from = { 0, command.line1, 1, 0 }, to = { 0, command.line2, 1, 0 }, kind = "V" }
end

---@param region pinion.Region
---@return string
function M.text(region)
  return table.concat(fn.getregion(region.from, region.to, { type = region.kind, exclusive = region.exclusive }), "\n")
end

--- Each of a region's lines, cut into what lies before it, in it and after it.
---@param region pinion.Region
---@return [string, string, string][]
function M.cut(region)
  local spans = fn.getregionpos(region.from, region.to, { type = region.kind, exclusive = region.exclusive })
  return vim.tbl_map(function(span)
    local lnum, first, last = span[1][2], span[1][3], span[2][3]
    local line = vim.api.nvim_buf_get_lines(0, lnum - 1, lnum, true)[1]
    if first == 0 then
      return { line, "", "" }
    end
    last = last + vim.str_utf_end(line, last)
    return { line:sub(1, first - 1), line:sub(first, last), line:sub(last + 1) }
  end, spans)
end

return M
