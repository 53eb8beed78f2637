local M = {}

--- Fires `User Pinion<name>`. A failing listener is the user's to see, and stops nothing of ours.
---@param event { name: string, data: table }
function M.fire(event)
  local ok, err =
    pcall(vim.api.nvim_exec_autocmds, "User", { pattern = "Pinion" .. event.name, data = event.data, modeline = false })
  if not ok then
    vim.notify(tostring(err), vim.log.levels.ERROR)
  end
end

return M
