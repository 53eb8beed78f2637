-- A view's text field: a real buffer. That of a secret holds only bullets, so that nothing can copy or keep the text.
local paint = require("pinion.views.paint")

local BULLET = "•"
local namespace = vim.api.nvim_create_namespace("pinion.views.field")

---@class (exact) pinion.Input
---@field id string
---@field kind "search"|"line"|"lines"|"secret"
---@field value string
---@field placeholder? string
---@field row integer
---@field height integer

---@class pinion.Field
---@field input pinion.Input
---@field buf integer
---@field win? integer
---@field private secret string
local Field = {}
Field.__index = Field

---@param input pinion.Input
---@param on_change fun()
---@return pinion.Field
function Field.new(input, on_change)
  local self = setmetatable({ input = input, buf = paint.buffer(), secret = "" }, Field)
  vim.api.nvim_buf_set_lines(self.buf, 0, -1, false, vim.split(input.value, "\n"))
  if input.kind ~= "secret" then
    vim.bo[self.buf].undolevels = 1000
  end
  -- The switch that blink.cmp and mini.completion read. A menu of words would take Enter and the arrows.
  vim.b[self.buf].completion = input.kind == "lines"
  vim.b[self.buf].minicompletion_disable = input.kind ~= "lines"
  self:read()
  vim.api.nvim_create_autocmd({ "TextChanged", "TextChangedI", "TextChangedP" }, {
    buffer = self.buf,
    callback = on_change,
  })
  return self
end

--- Moves what was typed or pasted among the bullets into the secret.
---@private
---@param text string
function Field:absorb(text)
  local count, known = vim.fn.strchars(text), vim.fn.strchars(self.secret)
  local before = vim.fn.strchars(vim.fn.matchstr(text, "^" .. BULLET .. "*"))
  local after = vim.fn.strchars(vim.fn.matchstr(text, BULLET .. "*$"))
  if before == count then
    if count == known then
      return
    end
    before = self.win and vim.fn.strchars(text:sub(1, vim.api.nvim_win_get_cursor(self.win)[2])) or count
    after = count - before
  end
  local head = vim.fn.strcharpart(self.secret, 0, before) .. vim.fn.strcharpart(text, before, count - before - after)
  self.secret = head .. vim.fn.strcharpart(self.secret, known - after)
  vim.api.nvim_buf_set_lines(self.buf, 0, -1, false, { BULLET:rep(vim.fn.strchars(self.secret)) })
  if self.win then
    vim.api.nvim_win_set_cursor(self.win, { 1, #BULLET * vim.fn.strchars(head) })
  end
end

--- The text, with the prompt and placeholder brought up to date.
---@return string
function Field:read()
  local kind = self.input.kind
  local lines = vim.api.nvim_buf_get_lines(self.buf, 0, -1, false)
  local text = table.concat(lines, ({ lines = "\n", secret = "" })[kind] or " ")
  if kind == "secret" then
    self:absorb(text)
    text = self.secret
  end
  vim.api.nvim_buf_clear_namespace(self.buf, namespace, 0, -1)
  if text == "" and self.input.placeholder then
    local hint = { { self.input.placeholder, "PinionViewMuted" } }
    vim.api.nvim_buf_set_extmark(self.buf, namespace, 0, 0, { virt_text = hint, virt_text_pos = "overlay" })
  end
  return text
end

--- Lays the field over its lines of the view's window.
---@param config vim.api.keyset.win_config That window's
---@return pinion.Focus
function Field:show(config)
  local kind, opening = self.input.kind, self.win == nil
  self.win = paint.float(self.win, self.buf, {
    relative = "editor",
    row = config.row + 1 + self.input.row,
    col = config.col + 2,
    width = math.max(1, config.width - 2),
    height = self.input.height,
    border = "none",
    zindex = config.zindex + 1,
  }, {
    wrap = kind == "line" or kind == "lines",
    linebreak = true,
    statuscolumn = kind == "lines" and "%#PinionViewAccent#│ " or "%#PinionViewAccent#%{v:virtnum?' ':'›'} ",
    conceallevel = kind == "secret" and 2 or 0,
    concealcursor = "nvic",
  })
  if opening and kind == "secret" then
    -- For the moment between a paste and its turning into bullets.
    vim.fn.matchadd("Conceal", "[^" .. BULLET .. "]", 10, -1, { conceal = BULLET, window = self.win })
  end
  local lines = vim.api.nvim_buf_get_lines(self.buf, -2, -1, false)
  return { win = self.win, typing = true, cursor = { vim.api.nvim_buf_line_count(self.buf), #(lines[1] or "") } }
end

--- The modes in which a key acts on the view. In the others it edits, as it does in any buffer.
---@param key string
---@return string[]
function Field:modes(key)
  local kind = self.input.kind
  local edits = (key == "<Esc>" and (kind == "line" or kind == "lines")) or (key == "<CR>" and kind == "lines")
  return edits and { "n" } or { "n", "i" }
end

function Field:destroy()
  if not vim.api.nvim_buf_is_valid(self.buf) then
    return
  end
  if self.input.kind == "secret" then
    -- Neovim remembers the last insertion, for `.` and the ". register. This one takes its place.
    vim.api.nvim_buf_call(self.buf, function()
      vim.cmd("noautocmd normal! i" .. BULLET)
    end)
  end
  vim.api.nvim_buf_delete(self.buf, { force = true })
end

return Field
