-- Waits for language servers to catch up with a change. Only pulled diagnostics have a word for "done". A server that
-- pushes them may say nothing when nothing is new, so its silence is judged by how soon it has spoken before.
local context = require("pinion.editor.context")
local lsp = require("pinion.editor.lsp")

local M = {}

--- Many servers report syntax first, and types a moment later. Those that name the version tend to say all at once.
local QUIET_MS, VERSIONED_QUIET_MS = 250, 50
--- How many of a server's delays are remembered.
local DELAYS = 8
--- A report this long after a change has some other cause.
local UNRELATED_MS = 10000
--- The rest of a large change's buffers are asked about a moment later, so that Neovim takes keys in between.
local MOST_ASKED_AT_ONCE = 25
local PULL, PUSH, PROBE = "textDocument/diagnostic", "textDocument/publishDiagnostics", "textDocument/hover"

--- What one server has been told and has said about one buffer.
---@class (exact) pinion.ServerExchange
---@field told? integer When it got a change that it has yet to report on
---@field tick? integer The 'changedtick' of its last report
---@field complete? integer When that report can be taken for complete

---@class (exact) pinion.ServerHabits
---@field exchanges table<integer, pinion.ServerExchange>
---@field delays integer[] From a change to its report, latest last
---@field busy table<string|integer, true> The work whose progress it is reporting
---@field keeps_silent? boolean Whether it has let a whole wait pass

---@type table<vim.lsp.Client, pinion.ServerHabits>
local known = setmetatable({}, { __mode = "k" })

---@param habits pinion.ServerHabits
---@param bufnr integer
---@return pinion.ServerExchange
local function exchange_of(habits, bufnr)
  habits.exchanges[bufnr] = habits.exchanges[bufnr] or {}
  return habits.exchanges[bufnr]
end

--- `vim.uri_to_bufnr` alone would add a buffer, as for the URI of one with no name.
---@param uri string
---@return integer?
local function buffer_of(uri)
  return vim.fn.bufloaded(vim.uri_to_fname(uri)) == 1 and vim.uri_to_bufnr(uri) or nil
end

---@param habits pinion.ServerHabits
---@param report lsp.PublishDiagnosticsParams
local function hear(habits, report)
  local bufnr = buffer_of(report.uri)
  if not bufnr then
    return
  end
  local is_versioned = type(report.version) == "number"
  if is_versioned and report.version < vim.lsp.util.buf_versions[bufnr] then
    return
  end
  local exchange, now = exchange_of(habits, bufnr), vim.uv.now()
  if exchange.told and now - exchange.told < UNRELATED_MS then
    table.insert(habits.delays, now - exchange.told)
    habits.delays = vim.list_slice(habits.delays, math.max(1, #habits.delays - DELAYS + 1))
  end
  exchange.told, exchange.tick = nil, vim.api.nvim_buf_get_changedtick(bufnr)
  exchange.complete = now + (is_versioned and VERSIONED_QUIET_MS or QUIET_MS)
end

--- The first call starts to listen to a server.
---@param client vim.lsp.Client
---@return pinion.ServerHabits
local function habits_of(client)
  if not known[client] then
    local habits, own = { exchanges = {}, delays = {}, busy = {} }, client.handlers[PUSH]
    known[client] = habits
    client.handlers[PUSH] = function(err, report, ...)
      hear(habits, report)
      return (own or vim.lsp.handlers[PUSH])(err, report, ...)
    end
  end
  return known[client]
end

local group = vim.api.nvim_create_augroup("pinion.diagnostics", {})
vim.api.nvim_create_autocmd("LspNotify", {
  group = group,
  callback = function(event)
    local client = vim.lsp.get_client_by_id(event.data.client_id)
    local is_text = event.data.method == "textDocument/didChange" or event.data.method == "textDocument/didOpen"
    local bufnr = is_text and buffer_of(event.data.params.textDocument.uri)
    if client and bufnr then
      exchange_of(habits_of(client), bufnr).told = vim.uv.now()
    end
  end,
})
vim.api.nvim_create_autocmd("LspProgress", {
  group = group,
  callback = function(event)
    local client, progress = vim.lsp.get_client_by_id(event.data.client_id), event.data.params
    if client and type(progress.value) == "table" then
      habits_of(client).busy[progress.token] = progress.value.kind ~= "end" or nil
    end
  end,
})

--- How long a server's silence must last to mean that nothing is new.
---@param habits pinion.ServerHabits
---@param wait integer
---@return number
local function patience(habits, wait)
  if not habits.keeps_silent or next(habits.busy) then
    return math.huge
  end
  return #habits.delays == 0 and wait / 2 or math.max(wait / 4, 2 * math.max(unpack(habits.delays)))
end

--- Asks a server about a buffer as it is now. Any request also sends the changes that Neovim is holding back.
---@param client vim.lsp.Client
---@param bufnr integer
---@param wait integer
---@return fun(): boolean has_answered
local function ask(client, bufnr, wait)
  local habits, tick = habits_of(client), vim.api.nvim_buf_get_changedtick(bufnr)
  local exchange, document = exchange_of(habits, bufnr), { uri = vim.uri_from_bufnr(bufnr) }
  --- When the server showed that it has the change.
  local caught_up = math.huge
  if client:supports_method(PULL, bufnr) then
    client:request(PULL, { textDocument = document }, function(err, ...)
      (client.handlers[PULL] or vim.lsp.handlers[PULL])(err, ...)
      if not err then
        exchange.tick, exchange.complete = tick, vim.uv.now()
      end
    end, bufnr)
  elseif client:supports_method(PROBE, bufnr) then
    client:request(PROBE, { textDocument = document, position = { line = 0, character = 0 } }, function()
      caught_up = vim.uv.now()
    end, bufnr)
  else
    caught_up = vim.uv.now() + (client.flags.debounce_text_changes or 150)
  end
  return function()
    if exchange.tick and exchange.tick >= tick then
      return vim.uv.now() >= exchange.complete
    end
    return vim.uv.now() - caught_up >= patience(habits, wait)
  end
end

---@param params { paths: string[], wait: integer }
---@return fun(done: fun(result: table))
function M.settled(params)
  local loaded = lsp.loaded()
  ---@type table<string, { client: vim.lsp.Client, has_answered: fun(): boolean }>
  local asked = {}
  local may_ask = 0
  ---@param path string
  ---@return boolean
  local function is_settled(path)
    local bufnr = loaded[path]
    if not bufnr or not vim.api.nvim_buf_is_loaded(bufnr) then
      return true
    end
    -- A buffer that was just loaded gets its servers a moment later.
    local answers = vim.tbl_map(function(client)
      local key = bufnr .. " " .. client.id
      if not asked[key] and may_ask > 0 then
        may_ask = may_ask - 1
        asked[key] = { client = client, has_answered = ask(client, bufnr, params.wait) }
      end
      return asked[key] ~= nil and asked[key].has_answered()
    end, vim.lsp.get_clients({ bufnr = bufnr }))
    return #answers > 0 and not vim.list_contains(answers, false)
  end
  ---@param path string
  ---@return boolean
  local function is_unreported(path)
    return not vim.iter(vim.tbl_values(known)):any(function(habits)
      return vim.tbl_get(habits.exchanges, loaded[path] or 0, "tick") ~= nil
    end)
  end
  return function(done)
    lsp.when(params.wait, function()
      may_ask = MOST_ASKED_AT_ONCE
      return #vim.tbl_filter(is_settled, params.paths) == #params.paths
    end, function()
      for _, question in pairs(asked) do
        local habits = habits_of(question.client)
        habits.keeps_silent = habits.keeps_silent or not question.has_answered()
      end
      done({
        findings = context.diagnostics(),
        ticks = lsp.ticks(),
        silent = vim.tbl_filter(is_unreported, params.paths),
      })
    end)
  end
end

return M
