-- Passes the model's questions to Neovim's language servers. node/features/lsp/ writes them and reads the answers.
local queue = require("pinion.editor.queue")
local rpc = require("pinion.rpc")
local slices = require("pinion.editor.slices")
local tracked = require("pinion.editor.tracked")
local windows = require("pinion.editor.windows")

local api = vim.api

local M = {}

local POLL_MS = 20
--- How long a buffer may take to get a server that is ready.
local ATTACH_MS = 2000
local REQUEST_MS = 20000
local RETRY_MS = 50
local CONTENT_MODIFIED = -32801

--- The buffers that were loaded for a Pi.
---@type table<integer, true>
local borrowed = {}
--- The sessions that may be using those, each with its Pi's channel.
---@type table<string, integer>
local users = {}
--- The channels whose end is awaited.
---@type table<integer, true>
local watched = {}
local group = api.nvim_create_augroup("pinion.lsp", {})

--- Calls back once a condition holds, or after `ms`. Unlike `vim.wait` it leaves the user free to type.
---@param ms integer
---@param holds fun(): boolean
---@param callback fun()
function M.when(ms, holds, callback)
  local deadline = vim.uv.now() + ms
  local function check()
    if holds() or vim.uv.now() >= deadline then
      return callback()
    end
    vim.defer_fn(check, POLL_MS)
  end
  check()
end

--- The loaded buffers of files, by their real paths.
---@return table<string, integer>
function M.loaded()
  local buffers = {}
  for _, bufnr in ipairs(api.nvim_list_bufs()) do
    if api.nvim_buf_is_loaded(bufnr) and vim.bo[bufnr].buftype == "" and api.nvim_buf_get_name(bufnr) ~= "" then
      buffers[tracked.path(bufnr)] = bufnr
    end
  end
  return buffers
end

---@return table<string, integer>
function M.ticks()
  return vim.tbl_map(api.nvim_buf_get_changedtick, M.loaded())
end

---@param path string
---@return integer bufnr
local function buffer_of(path)
  return M.loaded()[path] or error(path .. " was closed in Neovim meanwhile.", 0)
end

--- The running servers that have files of this one's type open, in a workspace that holds it.
---@param path string
---@return vim.lsp.Client[]
local function likely_servers(path)
  local filetype = vim.filetype.match({ filename = path })
  return vim.tbl_filter(function(client)
    local is_inside = vim.iter(client.workspace_folders or {}):any(function(folder)
      return vim.fs.relpath(vim.fn.resolve(vim.uri_to_fname(folder.uri)), path) ~= nil
    end)
    return is_inside
      and vim.iter(vim.tbl_keys(client.attached_buffers)):any(function(bufnr)
        return api.nvim_buf_is_valid(bufnr) and vim.bo[bufnr].filetype == filetype
      end)
  end, vim.lsp.get_clients())
end

---@param params { paths: string[] }
---@return string[]
function M.covered(params)
  if not package.loaded["vim.lsp"] then
    return {}
  end
  local loaded = M.loaded()
  return vim.tbl_filter(function(path)
    return #(loaded[path] and vim.lsp.get_clients({ bufnr = loaded[path] }) or likely_servers(path)) > 0
  end, params.paths)
end

--- Unloads a borrowed buffer, unless the user has taken it up.
---@param bufnr integer
local function give_back(bufnr)
  borrowed[bufnr] = nil
  if not api.nvim_buf_is_valid(bufnr) then
    return
  end
  api.nvim_clear_autocmds({ group = group, buffer = bufnr })
  if not vim.bo[bufnr].modified and #vim.fn.win_findbuf(bufnr) == 0 then
    api.nvim_buf_delete(bufnr, { unload = true })
  end
  windows.without_swap_prompt(function()
    vim.bo[bufnr].swapfile = vim.go.swapfile
  end)
end

---@param params { user: string }
function M.release(params)
  users[params.user] = nil
  -- This call is itself in the queue, behind which all of its changes would gather and run in one go.
  vim.schedule_wrap(slices.each)(vim.tbl_keys(borrowed), function(bufnr)
    queue.push(function()
      if borrowed[bufnr] and vim.tbl_isempty(users) then
        give_back(bufnr)
      end
    end)
  end)
end

---@param params { user: string }
---@param chan integer
function M.keep(params, chan)
  users[params.user] = chan
  if watched[chan] then
    return
  end
  watched[chan] = true
  rpc.on_close(chan, function()
    watched[chan] = nil
    for user, its_chan in pairs(users) do
      if its_chan == chan then
        M.release({ user = user })
      end
    end
  end)
end

---@param params { path: string }
---@return boolean
function M.borrow(params)
  if vim.fn.bufloaded(params.path) == 1 then
    return false
  end
  local bufnr = vim.fn.bufadd(params.path)
  borrowed[bufnr] = true
  -- A swap file would make another Neovim ask about a file that the user has not opened.
  vim.bo[bufnr].swapfile = false
  windows.without_swap_prompt(function()
    vim.fn.bufload(bufnr)
  end)
  api.nvim_create_autocmd("BufEnter", {
    group = group,
    buffer = bufnr,
    callback = function()
      -- Changing a hidden buffer enters it too, in a window that the user never sees.
      if vim.fn.win_gettype() ~= "autocmd" then
        give_back(bufnr)
      end
    end,
  })
  for _, client in ipairs(likely_servers(params.path)) do
    -- A server that was started by hand attaches to nothing by itself.
    if not vim.lsp.config[client.name] then
      vim.lsp.buf_attach_client(bufnr, client.id)
    end
  end
  return true
end

---@param client vim.lsp.Client
---@return table
local function describe(client)
  return {
    id = client.id,
    name = client.name,
    encoding = client.offset_encoding,
    commands = vim.tbl_get(client.server_capabilities or {}, "executeCommandProvider", "commands") or {},
    resolves = client:supports_method("codeAction/resolve"),
  }
end

---@param params { path: string, method: string }
---@return fun(done: fun(result: table))
function M.servers(params)
  local bufnr = buffer_of(params.path)
  local uri = vim.uri_from_bufnr(bufnr)
  return function(done)
    M.when(ATTACH_MS, function()
      return #vim.lsp.get_clients({ bufnr = bufnr }) > 0
    end, function()
      local attached = vim.tbl_map(function(client)
        return client.name
      end, vim.lsp.get_clients({ bufnr = bufnr }))
      local able = vim.lsp.get_clients({ bufnr = bufnr, method = params.method })
      done({ uri = uri, attached = attached, able = vim.tbl_map(describe, able) })
    end)
  end
end

--- Collects the edits that a server asks for, which Neovim would apply behind the write path's back.
---@param client vim.lsp.Client
---@param edits string[]
---@return fun() stop
local function divert_edits(client, edits)
  local own = client.handlers["workspace/applyEdit"]
  client.handlers["workspace/applyEdit"] = function(_, request)
    table.insert(edits, vim.json.encode(request.edit))
    return { applied = true }
  end
  return function()
    client.handlers["workspace/applyEdit"] = own
  end
end

---@param params { path: string, server: integer, method: string, json: string }
---@return fun(done: fun(result: table?, err: string?))
function M.request(params)
  local client = vim.lsp.get_client_by_id(params.server) or error("The language server has stopped.", 0)
  local bufnr, edits = buffer_of(params.path), {}
  local tick = vim.b[bufnr].changedtick
  return function(done)
    local stop_diverting = params.method == "workspace/executeCommand" and divert_edits(client, edits)
    local is_over, pending, ticks = false, nil, nil
    local function finish(err, result)
      if is_over then
        return
      end
      is_over = true
      if stop_diverting then
        stop_diverting()
      end
      if err then
        return done(nil, ("%s: %s"):format(client.name, err.message))
      end
      done({ json = vim.json.encode(result or vim.NIL), edits = edits, ticks = ticks })
    end
    local function ask()
      -- A request sends only its own buffer's waiting changes, and an answer may hold positions in any other.
      require("vim.lsp._changetracking").flush(client)
      ticks = M.ticks()
      local is_sent
      is_sent, pending = client:request(params.method, vim.json.decode(params.json), function(err, result)
        pending = nil
        -- A server drops its work when it hears of a change to any file. A command may have done part of its own.
        if not (err and err.code == CONTENT_MODIFIED) or stop_diverting then
          return finish(err, result)
        end
        vim.defer_fn(function()
          -- Our positions hold only while this file is the same.
          if is_over or not api.nvim_buf_is_loaded(bufnr) or vim.b[bufnr].changedtick ~= tick then
            return finish(err)
          end
          ask()
        end, RETRY_MS)
      end, bufnr)
      if not is_sent then
        finish({ message = "It has stopped." })
      end
    end
    ask()
    vim.defer_fn(function()
      if pending and not is_over then
        client:cancel_request(pending)
      end
      finish({ message = "It did not answer in time." })
    end, REQUEST_MS)
  end
end

---@param params { path: string, server: integer, first: integer, last: integer }
---@return string
function M.published(params)
  local namespaces = {}
  for id, namespace in pairs(vim.diagnostic.get_namespaces()) do
    -- Pushed and pulled diagnostics lie in namespaces such as "nvim.lsp.name.3" and "nvim.lsp.name.3.pull".
    namespaces[id] = (namespace.name .. "."):find(("lsp%%..+%%.%d%%."):format(params.server)) ~= nil
  end
  local found = vim.iter(vim.diagnostic.get(buffer_of(params.path))):map(function(diagnostic)
    local is_there = diagnostic.lnum <= params.last and diagnostic.end_lnum >= params.first
    return is_there and namespaces[diagnostic.namespace] and vim.json.encode(diagnostic.user_data.lsp) or nil
  end)
  return "[" .. found:join(",") .. "]"
end

return M
