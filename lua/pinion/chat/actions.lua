-- The keys of the transcript and the prompt.
local chats = require("pinion.chat")
local completion = require("pinion.chat.completion")
local keys = require("pinion.keys")
local menus = require("pinion.chat.menus")
local prompt = require("pinion.chat.prompt")
local relay = require("pinion.editor.relay")
local window = require("pinion.chat.window")

local api, fn = vim.api, vim.fn

local M = {}

local BOTH = { "n", "i" }

--- Gives keys their built-in meaning, ahead of whatever else has been typed.
---@param typed string
local function press(typed)
  api.nvim_feedkeys(vim.keycode(typed), "in", false)
end

---@param chat pinion.Chat
local function show_help(chat)
  require("pinion.help").show({
    { title = "In the prompt", scope = "prompt", actions = M.of(chat, "prompt") },
    { title = "In the transcript", scope = "chat", actions = M.of(chat, "chat") },
  })
end

---@param chat pinion.Chat
local function jump(chat)
  local row, col = unpack(api.nvim_win_get_cursor(0))
  local line = api.nvim_get_current_line()
  chats.tell(chat, "chat.jump", { row = row - 1, before = line:sub(1, col), after = line:sub(col + 1) })
end

---@param chat pinion.Chat
local function open_or_jump(chat)
  if fn.foldclosed(".") > 0 then
    vim.cmd.foldopen()
  else
    jump(chat)
  end
end

---@param chat pinion.Chat
local function expand(chat)
  if fn.foldlevel(".") > 0 then
    vim.cmd("normal! za")
  else
    chats.tell(chat, "chat.expand", { row = fn.line(".") - 1 })
  end
end

---@param chat pinion.Chat
local function send(chat)
  local menu = menus.shown()
  if menu and completion.has_choice(menu) then
    return menu.accept()
  elseif menu then
    menu.close()
  elseif fn.complete_info({ "selected" }).selected >= 0 then
    return press("<C-y>")
  elseif fn.pumvisible() == 1 then
    fn.complete(fn.col("."), {})
  end
  relay.used({ hosted = true })
  prompt.submit(chat, false)
end

---@param chat pinion.Chat
local function paste_image(chat)
  chats.send("/paste-image", { chat = chat, command = true, hidden = true })
end

---@param chat pinion.Chat
local function abort(chat)
  if next(chat.unsettled) or chat.state.busy then
    chats.tell(chat, "chat.abort")
  else
    press("<Esc>")
  end
end

---@param chat pinion.Chat
local function complete(chat)
  local menu = menus.current()
  if fn.pumvisible() == 1 then
    press("<C-n>")
  elseif menu and menu.is_open() and menu.selected() and completion.is_as_typed() then
    -- Moving on would skip the match that the plugin has selected by itself.
    menu.accept()
  elseif menu and menu.is_open() then
    menu.move(1)
  elseif not completion.request(chat) then
    press("<Tab>")
  elseif menu then
    menu.open()
  end
end

--- Walks the history from the draft's first or last line, and moves as usual elsewhere.
---@param step 1|-1
---@param key string
---@return fun(chat: pinion.Chat)
local function recall(step, key)
  return function(chat)
    local menu = menus.shown()
    if menu then
      menu.move(step > 0 and -1 or 1)
    elseif fn.pumvisible() == 0 and fn.line(".") == (step > 0 and 1 or fn.line("$")) then
      prompt.recall(chat, step)
    else
      press(key)
    end
  end
end

--- Each row is a name, default keys, a description, what it does, and its modes if not only Normal.
local ACTIONS = {
  prompt = {
    { "send", "<CR>", "Send; while the agent works, steer it", send, BOTH },
    {
      "follow_up",
      "<M-CR>",
      "Send once the agent has finished",
      function(chat)
        prompt.submit(chat, true)
      end,
      BOTH,
    },
    {
      "newline",
      { "<C-j>", "<S-CR>" },
      "New line",
      function()
        press("<CR>")
      end,
      { "i" },
    },
    { "abort", "<C-c>", "Stop the agent", abort, BOTH },
    { "complete", "<Tab>", "Complete a /command or @file", complete, { "i" } },
    { "paste_image", "<C-v>", "Paste an image from the clipboard", paste_image, { "i" } },
    { "older", "<Up>", "Older prompt", recall(1, "<Up>"), BOTH },
    { "newer", "<Down>", "Newer prompt", recall(-1, "<Down>"), BOTH },
    { "switch", "<Tab>", "Go to the transcript (Normal mode)", window.switch },
    { "close", "q", "Close the chat (Normal mode)", window.hide },
    { "help", "g?", "List the keys (Normal mode)", show_help },
  },
  chat = {
    { "open", "<CR>", "Open the fold, or the file, under the cursor", open_or_jump },
    { "jump", { "gf", "gF" }, "Open the file under the cursor", jump },
    { "expand", "<Tab>", "Show more or less of a tool call or thought", expand },
    { "switch", { "i", "a" }, "Go to the prompt", window.switch },
    { "abort", "<C-c>", "Stop the agent", abort },
    { "close", "q", "Close the chat", window.hide },
    { "help", "g?", "List the keys", show_help },
  },
}

--- A buffer's actions. The prompt's begin with extensions' shortcuts, so that a key of ours wins.
---@param chat pinion.Chat
---@param scope "chat"|"prompt"
---@return pinion.Action[]
function M.of(chat, scope)
  local actions = {}
  for _, shortcut in ipairs(scope == "prompt" and chat.prompt.shortcuts or {}) do
    local function run()
      chats.tell(chat, "chat.shortcut", { key = shortcut.key })
    end
    table.insert(actions, { name = shortcut.key, keys = shortcut.key, desc = shortcut.desc, run = run, modes = BOTH })
  end
  for _, row in ipairs(ACTIONS[scope]) do
    local function run()
      row[4](chat)
    end
    table.insert(actions, { name = row[1], keys = row[2], desc = row[3], run = run, modes = row[5] })
  end
  return actions
end

---@param chat pinion.Chat
---@param bufnr integer
---@param scope "chat"|"prompt"
function M.map(chat, bufnr, scope)
  keys.map(bufnr, scope, M.of(chat, scope))
end

--- Takes the send key back from a completion plugin, which would accept a command that is typed in full, and not send it.
---@param chat pinion.Chat
function M.reclaim_send(chat)
  local action = vim.iter(M.of(chat, "prompt")):find(function(each)
    return each.name == "send"
  end)
  local is_taken = vim.iter(keys.of("prompt", action)):any(function(key)
    return (fn.maparg(key, "i", false, true).desc or ""):find("%f[%w]cmp%f[%W]") ~= nil
  end)
  if is_taken then
    keys.map(0, "prompt", { action })
  end
end

--- Replaces extensions' shortcuts in the prompt.
---@param chat pinion.Chat
---@param shortcuts { key: string, desc: string }[]
function M.set_shortcuts(chat, shortcuts)
  local before = chat.prompt.shortcuts or {}
  if vim.deep_equal(before, shortcuts) then
    return
  end
  local bufnr = prompt.buffer(chat)
  for _, shortcut in ipairs(before) do
    pcall(vim.keymap.del, BOTH, shortcut.key, { buffer = bufnr })
  end
  chat.prompt.shortcuts = shortcuts
  M.map(chat, bufnr, "prompt")
end

return M
