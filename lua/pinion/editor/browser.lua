local M = {}

---@param params { url: string }
function M.open(params)
  local _, problem = vim.ui.open(params.url)
  if problem then
    error(problem, 0)
  end
end

return M
