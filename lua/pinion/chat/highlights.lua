local M = {}

local LINKS = {
  PinionUser = "CursorLine",
  PinionUserMark = "Function",
  PinionThinking = "Comment",
  PinionTool = "Function",
  PinionMuted = "Comment",
  PinionInfo = "DiagnosticInfo",
  PinionWarning = "DiagnosticWarn",
  PinionError = "DiagnosticError",
  PinionSuccess = "DiagnosticOk",
  PinionBusy = "DiagnosticWarn",
  PinionFolded = "NONE",
  PinionHeading = "Title",
  PinionBullet = "Special",
  PinionCode = "String",
  PinionStrong = "@markup.strong",
  PinionEmphasis = "@markup.italic",
  PinionLink = "Underlined",
  PinionDiffAdd = "DiffAdd",
  PinionDiffDelete = "DiffDelete",
  PinionAdded = "Added",
  PinionRemoved = "Removed",
  PinionKeyword = "Statement",
  PinionString = "String",
  PinionComment = "Comment",
  PinionConstant = "Constant",
  PinionFunction = "Function",
  PinionType = "Type",
  PinionSpecial = "Special",
  PinionIdentifier = "Identifier",
}

--- For colour schemes that set no terminal colours, in the order of those: groups that usually have that hue.
local HUES = {
  "Comment",
  "DiagnosticError",
  "DiagnosticOk",
  "DiagnosticWarn",
  "DiagnosticHint",
  "Special",
  "DiagnosticInfo",
  "Normal",
}
local STYLES = { bold = true, italic = true, underline = true, strikethrough = true }
--- Neovim allows 20,000 groups in all, and one true-colour picture can ask for more.
local MOST_ANSI_GROUPS = 2000

---@type table<string, true>
local ansi_groups = {}
local ansi_count = 0

---@param spec string Empty, a terminal colour's number, or "rrggbb"
---@return string|integer|nil gui
---@return integer? cterm
local function colour(spec)
  if #spec == 6 then
    return "#" .. spec
  end
  local number = tonumber(spec)
  if number then
    return vim.g["terminal_color_" .. spec] or vim.api.nvim_get_hl(0, { name = HUES[number % 8 + 1], link = false }).fg,
      number
  end
end

--- Defines a group from its name, as node/transcript/ansi.ts forms it.
---@param group string
local function define_ansi(group)
  local fg, bg, styles = group:match("^PinionAnsi_(%x*)_(%x*)_(.*)$")
  local definition = {}
  definition.fg, definition.ctermfg = colour(fg)
  definition.bg, definition.ctermbg = colour(bg)
  for style in styles:gmatch("%a+") do
    if STYLES[style] then
      definition[style] = true
    elseif style == "dim" and not definition.fg then
      definition.fg = colour("0")
    end
  end
  vim.api.nvim_set_hl(0, group, definition)
end

--- The group to use for one that the host names.
---@param group string
---@return string?
function M.resolve(group)
  if LINKS[group] or ansi_groups[group] then
    return group
  end
  if ansi_count < MOST_ANSI_GROUPS then
    ansi_groups[group], ansi_count = true, ansi_count + 1
    define_ansi(group)
    return group
  end
end

for group, link in pairs(LINKS) do
  vim.api.nvim_set_hl(0, group, { link = link ~= "NONE" and link or nil, default = true })
end

vim.api.nvim_create_autocmd("ColorScheme", {
  group = vim.api.nvim_create_augroup("PinionHighlights", {}),
  callback = function()
    vim.iter(vim.tbl_keys(ansi_groups)):each(define_ansi)
  end,
})

return M
