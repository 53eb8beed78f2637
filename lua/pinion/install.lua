-- Finds a built copy of the host and a Node to run it. Whatever is missing, scripts/install.mjs provides.
local M = {}

---@class (exact) pinion.Install
---@field node string The full path of the Node program
---@field root string The folder that holds dist/ and rplugin/, and from which Pi resolves

---@class (exact) pinion.InstallWaiter
---@field on_progress fun(line: string)
---@field on_done fun(err: string?, install: pinion.Install?)

--- The folder that this plugin was loaded from.
M.source = assert(vim.uv.fs_realpath(vim.fs.dirname(debug.getinfo(1, "S").source:sub(2)) .. "/../.."))

--- Everyone who waits for the installation that is running.
---@type pinion.InstallWaiter[]
local waiters = {}

---@param name string
---@return string
local function data_path(name)
  return vim.fs.joinpath(vim.fn.stdpath("data") --[[@as string]], "pinion", name)
end

--- Text that changes whenever the file does.
---@param path string
---@return string
local function stamp(path)
  local stat = vim.uv.fs_stat(path)
  return stat and ("%s %d %d.%d"):format(path, stat.size, stat.mtime.sec, stat.mtime.nsec) or path
end

--- The folder of the Pi that Node would load from `root`.
---@param root string
---@return string?
function M.find_pi(root)
  for folder in vim.fs.parents(root .. "/package.json") do
    local pi = folder .. "/node_modules/@earendil-works/pi-coding-agent"
    if vim.uv.fs_stat(pi) then
      return pi
    end
  end
end

---@param root string
---@return boolean
local function is_built(root)
  return vim.uv.fs_stat(root .. "/dist/host.cjs") ~= nil and M.find_pi(root) ~= nil
end

--- The plugin's own folder if npm has built it, and else the place for a build of its present sources.
---@return string
local function locate_root()
  if is_built(M.source) then
    return M.source
  end
  local stamps = { stamp(M.source .. "/package.json"), stamp(M.source .. "/package-lock.json") }
  for _, folder in ipairs({ "dist", "node", "rplugin", "scripts" }) do
    for name, kind in vim.fs.dir(M.source .. "/" .. folder, { depth = math.huge }) do
      if kind ~= "directory" then
        table.insert(stamps, stamp(("%s/%s/%s"):format(M.source, folder, name)))
      end
    end
  end
  table.sort(stamps)
  return data_path("versions/" .. vim.fn.sha256(table.concat(stamps, "\n")):sub(1, 16))
end

--- A link to the Node that the installer chose when the one on PATH was as it is now.
---@return string
local function node_link()
  local on_path = vim.uv.fs_realpath(vim.fn.exepath("node")) or ""
  return data_path("nodes/" .. vim.fn.sha256(stamp(on_path)):sub(1, 16))
end

--- The Node that the user asked for, as they wrote it.
---@return string?
function M.named_node()
  local name = require("pinion.config").values.node or vim.env.PINION_NODE
  return name ~= "" and name or nil
end

---@param program string
---@return string?
local function full_path(program)
  local path = vim.fn.exepath(vim.fs.normalize(program))
  return path ~= "" and vim.fs.abspath(path) or nil
end

--- What is ready to run now. Starts no process.
---@return string? node
---@return string? root
function M.current()
  local name, root = M.named_node(), locate_root()
  return name and full_path(name) or not name and vim.uv.fs_realpath(node_link()) or nil, is_built(root) and root or nil
end

--- The installer keeps a version for as long as a Neovim that used it lives, and for some days after.
---@param install pinion.Install
---@return pinion.Install
local function claim(install)
  if install.root ~= M.source then
    local file = io.open(("%s/users/%d"):format(install.root, vim.uv.os_getpid()), "w")
    if file then
      file:close()
    end
  end
  return install
end

--- Runs the installer for all who wait.
---@param node string Any Node that can run it
local function run_installer(node)
  local root, link = locate_root(), node_link()
  local command = { node, M.source .. "/scripts/install.mjs", "--data", data_path("") }
  vim.list_extend(command, M.named_node() and {} or { "--link-node", link })
  vim.list_extend(command, is_built(root) and {} or { "--build", root })

  local unfinished = ""
  local on_output = vim.schedule_wrap(function(_, text)
    local lines = vim.split(unfinished .. (text or ""), "\n")
    unfinished = table.remove(lines)
    for _, line in ipairs(lines) do
      for _, waiter in ipairs(waiters) do
        waiter.on_progress(line)
      end
    end
  end)

  ---@param result vim.SystemCompleted
  local function on_exit(result)
    local chosen = M.named_node() and node or vim.uv.fs_realpath(link)
    local finished = waiters
    waiters = {}
    for _, waiter in ipairs(finished) do
      if result.code == 0 and chosen and is_built(root) then
        waiter.on_done(nil, claim({ node = chosen, root = root }))
      else
        local reason = vim.trim(result.stderr or "")
        waiter.on_done(reason ~= "" and reason or "The installation was interrupted. Run :Pi to continue it.")
      end
    end
  end

  local started, failure = pcall(vim.system, command, { stdout = on_output }, vim.schedule_wrap(on_exit))
  if not started then
    on_exit({ code = 1, signal = 0, stderr = ("%s could not be started: %s"):format(node, failure) })
  end
end

--- Calls `on_done` on the main loop: at once when all is in place, and else after installing in the background.
---@param on_progress fun(line: string)
---@param on_done fun(err: string?, install: pinion.Install?)
function M.ensure(on_progress, on_done)
  local node, root = M.current()
  if node and root then
    return on_done(nil, claim({ node = node, root = root }))
  end
  local name = M.named_node()
  if name and not node then
    return on_done(("%s is not a program. Correct setup()'s `node` option or $PINION_NODE."):format(name))
  end
  node = node or full_path("node") or full_path(data_path("tools/node/bin/node"))
  if not node then
    return on_done("Node is not on PATH. Install Node 22.19 or later, with npm, from https://nodejs.org.")
  end
  table.insert(waiters, { on_progress = on_progress, on_done = on_done })
  if #waiters == 1 then
    run_installer(node)
  end
end

return M
