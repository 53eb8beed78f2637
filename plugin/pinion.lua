if vim.g.loaded_pinion then
  return
end
vim.g.loaded_pinion = true

local api = vim.api

api.nvim_create_user_command("Pi", function(command)
  require("pinion.command").run(command)
end, {
  nargs = "*",
  range = true,
  desc = "Work with the Pi coding agent",
  complete = function(lead, line)
    return require("pinion.command").complete(lead, line)
  end,
})

---@param mode string
---@param name string
---@param keys string
local function plug(mode, name, keys)
  api.nvim_set_keymap(mode, "<Plug>(Pinion" .. name .. ")", keys, { noremap = true })
end
plug("n", "Toggle", "<Cmd>Pi<CR>")
plug("n", "Abort", "<Cmd>Pi abort<CR>")
plug("n", "Terminal", "<Cmd>Pi terminal<CR>")
plug("n", "Review", "<Cmd>Pi review<CR>")
plug("n", "Attach", "<Cmd>set operatorfunc=v:lua.require'pinion.chat.selection'.operator<CR>g@")
plug("x", "Attach", "<Esc><Cmd>'<,'>Pi<CR>")

local group = api.nvim_create_augroup("Pinion", {})

-- The host starts while the command is still being typed.
api.nvim_create_autocmd("CmdlineChanged", {
  group = group,
  pattern = ":",
  callback = function()
    if vim.fn.getcmdline():find("^[%s%p%d]*Pi ?$") then
      require("pinion.chat").prepare()
    end
  end,
})

-- A session file brings our windows back as empty buffers that only have our names.
api.nvim_create_autocmd("SessionLoadPost", {
  group = group,
  callback = function()
    for _, bufnr in ipairs(api.nvim_list_bufs()) do
      if vim.startswith(api.nvim_buf_get_name(bufnr), "pinion://") then
        require("pinion.chat.window").discard_restored(bufnr)
      end
    end
  end,
})
