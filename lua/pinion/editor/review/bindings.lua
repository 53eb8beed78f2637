-- The keys of a review. They sit in the user's own buffers, so what they hide is put back afterwards.
local keys = require("pinion.keys")

local M = {}

---@class (exact) pinion.ReviewHandlers
---@field command fun(args: string): boolean Does as `:Pi review {args}`, and says whether that concerned it
---@field step? fun(direction: 1|-1) Only a whole review has this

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
--- Who answers them there: `:Pi edit`, which is asked first, and a review.
---@type table<integer, pinion.ReviewHandlers[]>
local owners = {}

--- Some actions' keys, and the one for help.
---@param names string[]
---@return string
function M.hint(names)
  local shown = vim.iter(ACTIONS):map(function(action)
    local spelt = keys.spell("review", action)
    local is_main = (action.name == "help" or vim.list_contains(names, action.name)) and spelt ~= ""
    return is_main and ("  %s %s"):format(spelt, action.name) or nil
  end)
  return "  " .. shown:join("")
end

--- The words that can follow `:Pi review {typed}`, where `typed` ends with `lead`.
---@param typed string
---@param lead string
---@return string[]
function M.complete(typed, lead)
  local phrases = { "turn", "session", "undo", "conflict" }
  for _, action in ipairs(ACTIONS) do
    table.insert(phrases, action.args)
  end
  return vim
    .iter(phrases)
    :map(function(phrase)
      return vim.startswith(phrase, typed) and phrase:sub(#typed - #lead + 1):match("^%S+$") or nil
    end)
    :totable()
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
---@param args string
---@return boolean
local function answer(bufnr, args)
  return vim.iter(owners[bufnr]):any(function(owner)
    return owner.command(args)
  end)
end

---@param bufnr integer
---@return boolean
function M.is_shared(bufnr)
  return #(owners[bufnr] or {}) > 1
end

---@param bufnr integer
---@param handlers pinion.ReviewHandlers
function M.attach(bufnr, handlers)
  owners[bufnr] = owners[bufnr] or {}
  if not vim.list_contains(owners[bufnr], handlers) then
    table.insert(owners[bufnr], handlers.step and #owners[bufnr] + 1 or 1, handlers)
  end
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
      local last = owners[bufnr][#owners[bufnr]]
      if action.step and last.step then
        last.step(action.step)
      elseif action.name == "help" then
        require("pinion.help").show({ { title = "In a review", scope = "review", actions = ACTIONS } })
      elseif not (action.args and answer(bufnr, action.args)) then
        vim.notify("Nothing here to do that with. The result of :Pi edit can be kept or reverted.")
      end
    end
    return { name = action.name, keys = action.keys, desc = action.desc, run = run }
  end, ACTIONS)
  keys.map(bufnr, "review", actions)
end

---@param bufnr integer
local function restore(bufnr)
  if vim.api.nvim_buf_is_loaded(bufnr) then
    for _, key in ipairs(all_keys()) do
      pcall(vim.keymap.del, "n", key, { buffer = bufnr }) -- The user may have removed it
    end
    vim.api.nvim_buf_call(bufnr, function()
      vim.iter(hidden[bufnr]):each(vim.fn.mapset)
    end)
  end
  hidden[bufnr], owners[bufnr] = nil, nil
end

---@param handlers pinion.ReviewHandlers
---@param only? integer Default: every buffer
function M.detach(handlers, only)
  for bufnr, all in pairs(owners) do
    owners[bufnr] = vim.tbl_filter(function(owner)
      return owner ~= handlers or bufnr ~= (only or bufnr)
    end, all)
    if #owners[bufnr] == 0 then
      restore(bufnr)
    end
  end
end

return M
