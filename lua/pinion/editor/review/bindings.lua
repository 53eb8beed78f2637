-- The keys of a review. They sit in the user's own buffers, so what they hide is put back afterwards.
local keys = require("pinion.keys")

local M = {}

---@class (exact) pinion.ReviewHandlers
---@field command fun(args: string) Does as `:Pi review {args}`
---@field step fun(direction: 1|-1)

---@type { name: string, keys: string, desc: string, args?: string, step?: 1|-1 }[]
local ACTIONS = {
  { name = "next", keys = "]h", desc = "Next hunk", step = 1 },
  { name = "previous", keys = "[h", desc = "Previous hunk", step = -1 },
  { name = "keep", keys = "<LocalLeader>k", desc = "Keep the hunk", args = "keep" },
  { name = "revert", keys = "<LocalLeader>r", desc = "Revert the hunk", args = "revert" },
  { name = "keep_file", keys = "<LocalLeader>K", desc = "Keep the file", args = "keep file" },
  { name = "revert_file", keys = "<LocalLeader>R", desc = "Revert the file", args = "revert file" },
  { name = "keep_all", keys = "<LocalLeader>A", desc = "Keep all", args = "keep all" },
  { name = "revert_all", keys = "<LocalLeader>X", desc = "Revert all", args = "revert all" },
  { name = "comment", keys = "<LocalLeader>c", desc = "Comment on the hunk", args = "comment" },
  { name = "send", keys = "<LocalLeader>s", desc = "Send the comments", args = "send" },
  { name = "diff", keys = "<LocalLeader>d", desc = "Side by side, and back", args = "diff" },
  { name = "close", keys = "<LocalLeader>q", desc = "End the review", args = "close" },
  { name = "help", keys = "g?", desc = "List these keys" },
}

--- For each buffer that has our keys, the mappings of its own that they hide.
---@type table<integer, table[]>
local hidden = {}

---@param action { name: string, keys: string }
---@return string
local function spell(action)
  local spelt = vim.tbl_map(function(key)
    return vim.fn.keytrans(vim.keycode(key))
  end, keys.of("review", action))
  return table.concat(spelt, " ")
end

local function help()
  local lines = vim.tbl_map(function(action)
    return (" %-10s %s "):format(spell(action), action.desc)
  end, ACTIONS)
  vim.lsp.util.open_floating_preview(lines, "", { border = "rounded", title = " Review ", focusable = false })
end

--- The main keys, for the title of the list.
---@return string
function M.hint()
  local shown = vim.iter(ACTIONS):map(function(action)
    local is_main = vim.list_contains({ "next", "keep", "revert", "help" }, action.name) and spell(action) ~= ""
    return is_main and ("  %s %s"):format(spell(action), action.name) or nil
  end)
  return "  " .. shown:join("")
end

---@return string[]
local function all_keys()
  return vim
    .iter(ACTIONS)
    :map(function(action)
      return keys.of("review", action)
    end)
    :flatten()
    :totable()
end

---@param bufnr integer
---@param handlers pinion.ReviewHandlers
function M.attach(bufnr, handlers)
  hidden[bufnr] = hidden[bufnr]
    or vim.api.nvim_buf_call(bufnr, function()
      return vim.tbl_filter(
        function(mapping)
          return mapping.buffer == 1
        end,
        vim.tbl_map(function(key)
          return vim.fn.maparg(key, "n", false, true)
        end, all_keys())
      )
    end)
  local actions = vim.tbl_map(function(action)
    local function run()
      if action.args then
        handlers.command(action.args)
      elseif action.step then
        handlers.step(action.step)
      else
        help()
      end
    end
    return { name = action.name, keys = action.keys, desc = action.desc, run = run }
  end, ACTIONS)
  keys.map(bufnr, "review", actions)
end

function M.detach_all()
  for bufnr, mappings in pairs(hidden) do
    if vim.api.nvim_buf_is_loaded(bufnr) then
      for _, key in ipairs(all_keys()) do
        pcall(vim.keymap.del, "n", key, { buffer = bufnr }) -- The user may have removed it
      end
      vim.api.nvim_buf_call(bufnr, function()
        vim.iter(mappings):each(vim.fn.mapset)
      end)
    end
  end
  hidden = {}
end

return M
