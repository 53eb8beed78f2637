-- `:Pi edit`: holds on to a range while node/features/rewrite/ asks the model for its new text.
local ranges = require("pinion.editor.rewrite.ranges")
local regions = require("pinion.editor.regions")
local rpc = require("pinion.rpc")

local api = vim.api

local M = {}

--- How many lines before and after the range the model is shown.
local CONTEXT_LINES = 150

---@class (exact) pinion.RewriteJob
---@field range pinion.Range
---@field request table A `Rewrite` of node/editor/protocol/context.ts
---@field linewise boolean
---@field chan? integer The Pi that works on it
---@field seen? string The range's text when that Pi last looked

---@type table<integer, pinion.RewriteJob>
local jobs = {}
local last_id = 0

api.nvim_set_hl(0, "PinionRewriting", { link = "DiffChange", default = true })
api.nvim_set_hl(0, "PinionRewritingNote", { link = "DiagnosticVirtualTextInfo", default = true })

---@param params { id: integer }
function M.drop(params)
  local job = jobs[params.id]
  jobs[params.id] = nil
  if job then
    ranges.remove(job.range)
  end
end

--- Has a command's range rewritten, or says why not.
---@param command vim.api.keyset.create_user_command.command_args
---@param instruction string
---@return string? refusal
function M.start(command, instruction)
  if instruction == "" then
    return "Say how to rewrite it: :[range]Pi edit {instruction}"
  elseif not vim.bo.modifiable then
    return "This buffer cannot be changed: 'modifiable' is off."
  end
  local region = regions.of_command(command)
  local cuts, is_block = regions.cut(region), vim.startswith(region.kind, regions.BLOCK)
  local first, last = region.from[2] - 1, region.from[2] + #cuts - 2
  local left, right = is_block and "" or cuts[1][1], is_block and "" or cuts[#cuts][3]
  local range = ranges.new(api.nvim_get_current_buf(), { first, #left, last, #table.concat(cuts[#cuts]) - #right }, {
    hl_group = "PinionRewriting",
    virt_text = { { "Pi is rewriting this…  :Pi abort stops it", "PinionRewritingNote" } },
  })
  local above = api.nvim_buf_get_lines(0, math.max(0, first - CONTEXT_LINES), first, true)
  local below = api.nvim_buf_get_lines(0, last + 1, last + 1 + CONTEXT_LINES, false)
  last_id = last_id + 1
  local request = {
    id = last_id,
    instruction = instruction,
    path = api.nvim_buf_get_name(0),
    filetype = vim.bo.filetype,
    before = table.concat(vim.list_extend(above, { left }), "\n"),
    text = ranges.text(range),
    after = table.concat(vim.list_extend({ right }, below), "\n"),
    block = is_block and cuts or nil,
  }
  jobs[last_id] = { range = range, request = request, linewise = region.kind == "V" }
  require("pinion.editor.relay").run("nvim-edit", "", function()
    M.drop(request)
  end)
end

function M.abort()
  for id, job in pairs(jobs) do
    M.drop({ id = id })
    if job.chan then
      rpc.send(job.chan, "rewrite.abort", { id = id })
    end
  end
end

---@param _ table
---@param chan integer
---@return table?
function M.take(_, chan)
  for _, id in ipairs(vim.fn.sort(vim.tbl_keys(jobs), "n")) do
    if not jobs[id].chan then
      jobs[id].chan = chan
      rpc.on_close(chan, function()
        M.drop({ id = id })
      end)
      return jobs[id].request
    end
  end
end

---@param params { id: integer }
---@return string?
function M.look(params)
  local job = jobs[params.id]
  if job then
    job.seen = ranges.text(job.range)
    return job.seen
  end
end

--- Whole lines that become nothing take a line break with them.
---@param bufnr integer
---@param at pinion.Corners
---@return pinion.Corners
local function with_line_break(bufnr, at)
  local lines = api.nvim_buf_get_lines(bufnr, math.max(0, at[1] - 1), at[3] + 1, true)
  if at[2] > 0 or at[4] < #lines[#lines] then
    return at
  elseif at[3] + 1 < api.nvim_buf_line_count(bufnr) then
    return { at[1], 0, at[3] + 1, 0 }
  end
  return at[1] > 0 and { at[1] - 1, #lines[1], at[3], at[4] } or at
end

---@param params { id: integer, text: string, offer: boolean }
---@return boolean
function M.finish(params)
  local job = jobs[params.id]
  if not job or ranges.text(job.range) ~= job.seen then
    return false
  end
  local bufnr, at = job.range.bufnr, assert(ranges.corners(job.range))
  M.drop(params)
  at = job.linewise and params.text == "" and with_line_break(bufnr, at) or at
  require("pinion.editor.rewrite.hunks").add(bufnr, at, params.text, params.offer)
  return true
end

return M
