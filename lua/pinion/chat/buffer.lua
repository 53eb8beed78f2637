-- What the transcript's and the prompt's buffers have in common.
local M = {}

--- The ends of the buffers' names, which is all that most status lines and tab lines show.
local TITLES = { chat = "Pi", prompt = "Prompt" }

--- Whether a buffer is still there; :bdelete leaves one valid but empty.
---@param bufnr? integer
---@return boolean
function M.is_alive(bufnr)
  return bufnr ~= nil and vim.api.nvim_buf_is_loaded(bufnr) and vim.b[bufnr].pinion_chat ~= nil
end

--- Makes a buffer with no file and no swap file, in place of any other of its name.
---@param chat pinion.Chat
---@param kind "chat"|"prompt"
---@return integer bufnr
function M.create(chat, kind)
  local name = ("pinion://%s/%s/%s"):format(kind, chat.id, TITLES[kind])
  if vim.fn.bufexists(name) == 1 then
    vim.api.nvim_buf_delete(vim.fn.bufadd(name), { force = true })
  end
  local bufnr = vim.api.nvim_create_buf(false, true)
  vim.b[bufnr].pinion_chat = chat.id
  vim.api.nvim_buf_set_name(bufnr, name)
  return bufnr
end

---@param bufnr integer
---@param from? integer From 0
---@param to? integer
---@return string
function M.text(bufnr, from, to)
  return table.concat(vim.api.nvim_buf_get_lines(bufnr, from or 0, to or -1, false), "\n")
end

return M
