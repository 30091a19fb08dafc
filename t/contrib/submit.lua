-- submit.lua MODULE JOB SPEC [OPTIONS]: stands in for slurmctld. JOB and OPTIONS are the insides
-- of Lua tables. Prints what the user and the log would get; exits 3 if the job is refused.
-- luacheck: globals slurm
-- luacheck: read globals loadstring

local function table_of(fields)
	return assert((loadstring or load)("return {" .. (fields or "") .. "}"))()
end

slurm = {
	SUCCESS = 0, ERROR = -1, NO_VAL = 0xfffffffe, NO_VAL16 = 0xfffe,
	log_user = function(...) print(string.format(...)) end,
	log_error = function(...) print("log: " .. string.format(...)) end,
}

local unset = { num_tasks = slurm.NO_VAL, min_nodes = slurm.NO_VAL, max_nodes = slurm.NO_VAL,
	cpus_per_task = slurm.NO_VAL16, ntasks_per_node = slurm.NO_VAL16, shared = slurm.NO_VAL16,
	threads_per_core = slurm.NO_VAL16, ntasks_per_core = 0xffff }
local job = setmetatable(table_of(arg[2]), { __index = unset })
if arg[3] ~= "" then
	job.spank_job_env = { [0] = "_SLURM_SPANK_OPTION_mem_model_mem_model=" .. arg[3],
		"_SLURM_SPANK_OPTION_mem_model_mem_model_report=full" }
end
local partitions = { main = { flag_default = 1, max_share = 1 },
	["main-whole"] = { flag_default = 0, max_share = 0 } }

local code = dofile(arg[1]).check(job, partitions, table_of(arg[4]))
print(("request: node %.0f cpu %.0f"):format(job.min_mem_per_node or -1, job.min_mem_per_cpu or -1))
os.exit(code == slurm.SUCCESS and 0 or 3)
