-- Edit the project of `stipule init` in Neovim, and print what happened as JSON.
local seen = {}

local function marks()
  return vim.tbl_map(function(found)
    return { found.code, vim.api.nvim_buf_get_text(0, found.lnum, found.col, found.end_lnum, found.end_col, {})[1] }
  end, vim.diagnostic.get(0))
end

local function await(condition)
  assert(vim.wait(60000, condition, 20), debug.traceback("no answer"))
end

local function press(keys)
  vim.api.nvim_feedkeys(vim.keycode(keys), "mtx", false)
end

local function has(text)
  return vim.fn.search(text, "nw") > 0
end

vim.cmd.edit("contract.stip")
await(function() return #vim.lsp.get_clients({ bufnr = 0 }) > 0 end)

vim.cmd([[%s/fails "We guarantee a refund."/fails "😀 We hope so."/]])
vim.cmd([[%s/count "sorry" > 1/has "😀" and has   tiket/]])
await(function() return #marks() == 2 end)
seen.marks = marks()

vim.fn.search("has \\zspromise", "w")
press("K")
await(function() return #vim.api.nvim_list_wins() > 1 end)
local float = vim.api.nvim_win_get_buf(vim.api.nvim_list_wins()[2])
seen.hover = table.concat(vim.api.nvim_buf_get_lines(float, 0, -1, false), "\n")

vim.lsp.buf.rename("pledge")
await(function() return has("terms pledge") and has("has pledge") end)

vim.lsp.buf.format({ timeout_ms = 60000 })
seen.formatted = has("has tiket")

vim.fn.search("mask_pii", "w")
press("<C-]>")
seen.definition = { vim.fn.expand("%:t"), vim.api.nvim_get_current_line() }

io.write(vim.json.encode(seen))
