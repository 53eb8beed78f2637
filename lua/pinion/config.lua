local M = {}

--- Each action's keys: one, a list, or false for none.
---@alias pinion.Keys table<string, string|string[]|false>

---@class (exact) pinion.WindowConfig
---@field layout "right"|"left"|"bottom"|"float"|"tab"
---@field width number
---@field height number
---@field prompt_height integer

---@class (exact) pinion.Config
---@field node? string
---@field detached_minutes number
---@field window pinion.WindowConfig
---@field keys table<"chat"|"prompt"|"view"|"review", pinion.Keys>

---@class (exact) pinion.SetupOpts
---@field node? string The Node program that runs the host. Default: `node` on PATH
---@field detached_minutes? number
---@field window? { layout?: string, width?: number, height?: number, prompt_height?: integer }
---@field keys? table<string, pinion.Keys>

---@type pinion.Config
local defaults = {
  -- A detached host ends after this long with nothing to do.
  detached_minutes = 480,
  window = {
    -- Where the chat opens.
    layout = "right",
    -- Its size: a share of the screen up to 1, and above that columns or lines.
    width = 0.45,
    height = 0.6,
    -- The lines that the prompt has when empty. It grows with its text.
    prompt_height = 2,
  },
  -- Overrides only. Default keys stand beside their actions, and `g?` lists both.
  keys = { chat = {}, prompt = {}, view = {}, review = {} },
}

---@type pinion.Config
M.values = defaults

---@param opts? pinion.SetupOpts
function M.setup(opts)
  vim.validate("opts", opts, "table", true)
  local values = vim.tbl_deep_extend("force", defaults, opts or {})
  for key in pairs(values) do
    assert(key == "node" or defaults[key], ("pinion: setup() has no option %q"):format(key))
  end
  vim.validate("node", values.node, "string", true)
  vim.validate("detached_minutes", values.detached_minutes, function(minutes)
    return type(minutes) == "number" and minutes > 0 and minutes <= 20160
  end, "a number of minutes, up to two weeks")
  vim.validate("window.layout", values.window.layout, function(layout)
    return vim.list_contains({ "right", "left", "bottom", "float", "tab" }, layout)
  end, "right, left, bottom, float or tab")
  for _, key in ipairs({ "width", "height", "prompt_height" }) do
    vim.validate("window." .. key, values.window[key], "number")
  end
  M.values = values
end

return M
