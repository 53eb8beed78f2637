-- :Pi terminal: Pi's own UI, with our extension, in a Neovim terminal.
local M = {}

---@type integer?
local bufnr

--- Splits arguments at spaces that are neither quoted nor escaped. An apostrophe in a word stays, and nothing is expanded.
---@param typed string
---@return string[]
function M.split(typed)
  local lpeg = vim.lpeg
  local space = lpeg.S(" \t")
  local escaped = "\\" * lpeg.C(space + lpeg.S([["']]))
  local function between(quote)
    return quote * (escaped + lpeg.C(1 - lpeg.P(quote))) ^ 0 * quote * #(space + -1)
  end
  local quoted = between('"') + between("'")
  local word = lpeg.Ct(quoted + (lpeg.C("=") * quoted + escaped + lpeg.C(1 - space)) ^ 1) / table.concat
  return lpeg.Ct((space ^ 0 * word) ^ 0):match(typed)
end

---@param install pinion.Install
---@param args string[]
local function start(install, args)
  local own, cwd = vim.api.nvim_create_buf(true, false), require("pinion.folder").existing()
  bufnr = own
  -- Under 'nohidden', closing its window would end Pi.
  vim.bo[own].bufhidden = "hide"
  require("pinion.chat.layout").open(own)
  vim.fn.jobstart(require("pinion.host").command(install, "terminal", unpack(args)), {
    term = true,
    cwd = cwd,
    on_exit = function(_, code)
      bufnr = bufnr ~= own and bufnr or nil
      -- After a failure the buffer stays, with Pi's last words.
      if code == 0 then
        pcall(vim.api.nvim_buf_delete, own, { force = true })
      end
    end,
  })
  -- Under Neovim's own name for it, status lines would call it "node", and a session file would start a bare Node.
  vim.api.nvim_buf_set_name(own, ("pinion://terminal/%d/Pi"):format(own))
end

--- Goes to the terminal that is running, or starts one. Arguments go to Pi, and always start a new one.
---@param typed string
---@param on_done fun()
function M.open(typed, on_done)
  local args = M.split(typed)
  ---@param line string
  local function on_progress(line)
    vim.notify(line)
  end
  require("pinion.install").ensure(on_progress, function(err, install)
    require("pinion.editor.queue").push(function()
      if not install then
        vim.notify(tostring(err), vim.log.levels.ERROR)
        return on_done()
      end
      if #args > 0 or not (bufnr and vim.api.nvim_buf_is_loaded(bufnr)) then
        start(install, args)
      elseif vim.fn.win_gotoid(vim.fn.bufwinid(bufnr)) == 0 then
        require("pinion.chat.layout").open(bufnr)
      end
      vim.cmd.startinsert()
      on_done()
    end)
  end)
end

return M
