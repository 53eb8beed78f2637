export const NO_EDITOR = "This needs Neovim, and Pi is not linked to one.";
