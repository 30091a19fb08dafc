-- filter.lua MODULE JOB SPEC [SETTINGS [OFFSET]]: stands in for sbatch. JOB and SETTINGS are the
-- insides of Lua tables. Prints each option that the module sets, and what sbatch -v would log.
-- luacheck: globals slurm
-- luacheck: read globals loadstring

local function table_of(fields)
	return assert((loadstring or load)("return {" .. (fields or "") .. "}"))()
end

slurm = { SUCCESS = 0, log_verbose = function(...) print("log: " .. string.format(...)) end }

-- What Slurm gives for options that were not set.
local unset = { type = "sbatch", argv = {}, chdir = os.getenv("PWD"), nodes = "1-0", ntasks = "1",
	["ntasks-per-node"] = "-2", ["cpus-per-task"] = "0", mincpus = "-1", ["cpus-per-gpu"] = "0",
	["ntasks-per-core"] = "-2", ["ntasks-per-socket"] = "-2", ["ntasks-per-gpu"] = "-2",
	requeue = "unset", exclusive = "unset", quiet = "0",
	spank = { mem_model = { ["mem-model"] = arg[3] ~= "" and arg[3] or nil } } }
local options = setmetatable({}, {
	__index = setmetatable(table_of(arg[2]), { __index = unset }),
	__newindex = function(_, name, value) print(name .. "=" .. value) end,
})

os.exit(dofile(arg[1]).size(options, tonumber(arg[5] or 0), table_of(arg[4])))
