-- :checkhealth pinion. It installs nothing and does not start the host.
local install = require("pinion.install")

local M = {}

local health = vim.health
local OLDEST_NODE = "22.19.0"

--- The version that a program reports, if it runs.
---@param program string
---@return vim.Version?
local function version_of(program)
  local ok, result = pcall(function()
    return vim.system({ program, "--version" }, { text = true }):wait(5000)
  end)
  local number = ok and result and result.code == 0 and (result.stdout or ""):match("%d+%.%d+%.%d+")
  return number and vim.version.parse(number) or nil
end

---@param folder string
---@return string
local function package_version(folder)
  return vim.json.decode(table.concat(vim.fn.readfile(folder .. "/package.json"))).version
end

---@param chosen string? The Node that the host would run on, if that is settled
local function check_node(chosen)
  local named = install.named_node()
  local node = chosen or named or vim.fn.exepath("node")
  local version = version_of(node)
  local advice = ("Install Node %s or later from https://nodejs.org."):format(OLDEST_NODE)
  local conda = vim
    .iter({ "micromamba", "mamba", "conda", vim.env.MAMBA_EXE or "", vim.env.CONDA_EXE or "" })
    :find(function(name)
      return vim.fn.executable(name) == 1
    end)
  if version and vim.version.ge(version, OLDEST_NODE) then
    health.ok(("Node %s: %s"):format(tostring(version), node))
  elseif named then
    health.error(
      ("%s is not Node %s or later"):format(named, OLDEST_NODE),
      "Correct setup()'s `node` option or $PINION_NODE."
    )
  elseif not version then
    health.error("No working Node is on PATH", advice)
  elseif conda then
    health.warn(("Node %s is too old, so :Pi installs one of its own with %s"):format(tostring(version), conda))
  else
    health.error(
      ("Node %s is too old"):format(tostring(version)),
      { advice, "Or put micromamba, mamba or conda on PATH." }
    )
  end
end

---@param root string? The built copy, if there is one
local function check_build(root)
  if root then
    health.ok(("pinion.nvim %s is built in %s"):format(package_version(root), root))
    health.ok("Pi " .. package_version(assert(install.find_pi(root))))
  elseif vim.fn.executable("npm") == 1 then
    health.info("This version is not built yet. The next :Pi builds it in the background.")
  else
    health.error("This version is not built yet, and npm is not on PATH", "Install npm, which comes with Node.")
  end
end

local function check_host()
  local status = require("pinion").status()
  health.info(status.host == "stopped" and "The host is not running. :Pi starts it." or "The host is " .. status.host)
  if status.model then
    health.ok(("Model %s, in %s"):format(status.model, status.cwd))
  elseif status.host == "running" and status.cwd then
    health.warn("No model is set up", "Run :Pi login.")
  end
  health.info("Log: " .. require("pinion.host").log)
end

function M.check()
  health.start("Programs")
  if vim.fn.has("nvim-0.11") == 0 then
    return health.error("This Neovim is too old", "Install Neovim 0.11 or later from https://neovim.io.")
  end
  health.ok("Neovim " .. tostring(vim.version()))
  local node, root = install.current()
  check_node(node)
  local git = version_of("git")
  if git then
    health.ok("git " .. tostring(git))
  else
    health.error("git is not on PATH", "Install git. Listing and reviewing changes need it.")
  end

  health.start("Installation")
  check_build(root)

  health.start("Host")
  check_host()
end

return M
