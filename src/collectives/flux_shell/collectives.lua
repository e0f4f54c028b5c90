-- Loads the plug-in that lies beside this file; see docs/collectives-flux.md.
plugin.load { file = debug.getinfo(1, "S").source:match("^@(.*)%.lua$") .. ".so" }
