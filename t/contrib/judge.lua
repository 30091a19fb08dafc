-- judge.lua MODULE: for each line REQUEST_MIB|CEILING|FLOOR|SPEC on stdin, print what the
-- submission check says: "fits", or "too-large" and then the corrections that it offers, each as
-- a tab and a line of the same form.
-- luacheck: globals slurm

local module = dofile(arg[1])
local messages

slurm = {
	SUCCESS = 0, ERROR = -1,
	log_user = function(...) table.insert(messages, string.format(...)) end,
	log_error = function(...) error(string.format(...)) end,
}

local function corrections(ceiling, floor)
	local text = ""
	for _, message in ipairs(messages) do
		local number, unit, spec = message:match(" %-%-mem=(%d+)([MG]) %-%-mem%-model=(.*)")
		if number then
			text = text .. ("\t%.0f|%s|%s|%s"):format(number * (unit == "G" and 1024 or 1),
				ceiling, floor, spec:match("^'(.*)'$") or spec)
		end
	end
	return text
end

for line in io.lines() do
	local mib, ceiling, floor, spec = line:match("^(%d+)|(.-)|(.-)|(.*)$")
	local job = { min_mem_per_node = tonumber(mib),
		spank_job_env = { [0] = "_SLURM_SPANK_OPTION_mem_model_mem_model=" .. spec } }
	messages = {}
	if module.check(job, {}, { ceiling = ceiling, floor = floor }) == slurm.SUCCESS then
		print("fits")
	else
		print("too-large" .. corrections(ceiling, floor))
	end
end
