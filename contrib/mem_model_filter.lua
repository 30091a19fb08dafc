-- For cli_filter.lua: gives a --mem-model=auto job the request that its history suggests. See
-- docs/integrations.md.
--
-- It only passes sbatch's options to `mem-model size`, which decides and has the time limit.
-- luacheck: read globals slurm

local NOTE_VARIABLE = "SLURM_MEM_MODEL_FILTER"
local UNIT_MIB = { M = 1, G = 2 ^ 10, T = 2 ^ 20 }
local MEMORY_OPTIONS = { "mem", "mem-per-cpu", "mem-per-gpu" }
local COUNT_OPTIONS = { "ntasks", "ntasks-per-node", "cpus-per-task" }
-- With these, the number of CPUs or tasks follows from the node's layout or from its GPUs.
local LAYOUT_OPTIONS = { "mincpus", "cpus-per-gpu", "ntasks-per-core", "ntasks-per-socket",
	"ntasks-per-gpu", "ntasks-per-tres" }
-- The history holds a hash of these, so a change to the list makes every placement a new one.
local PLACEMENT_OPTIONS = { "partition", "qos", "account", "constraint", "nodelist", "exclude",
	"reservation", "gres", "gpus", "gpus-per-node", "gpus-per-socket", "gpus-per-task",
	"tres-per-task", "nodefile", "nodes" }

-- Slurm gives an unset count as 0, -1 or -2, and unset nodes as the range 1-0.
local function count(value)
	return value and value:match("^[1-9]%d*$")
end

local function spec_of(options)
	local ours = options.spank and options.spank.mem_model
	local spec = ours and ours["mem-model"]
	return spec and spec:lower():match("^%s*([^,%s]*)") == "auto" and spec
end

local function can_be_sized(options)
	for _, name in ipairs(LAYOUT_OPTIONS) do
		if count(options[name]) then
			return false
		end
	end
	-- The first would drop the note, and the second has its history elsewhere.
	return not options["export-file"] and not options.clusters
end

local function quoted(text)
	return "'" .. text:gsub("'", [['\'']]) .. "'"
end

local function command_line(command, options, spec)
	local words = { "exec", quoted(command), "size" }
	local function add(name, value)
		if value then
			local rest = value == true and "" or "=" .. value
			table.insert(words, quoted("--" .. name .. rest))
		end
	end
	local script = options.argv[1]

	add("mem-model", spec)
	add("job-name", options["job-name"] or not script and (options.wrap and "wrap" or "sbatch"))
	add("chdir", options.chdir)
	add("partition", options.partition)
	add("nodes", count(options.nodes))
	add("requeue", options.requeue == "requeue")
	-- An expedited job cannot be resized.
	add("no-requeue", options.requeue == "no-requeue" or options.requeue == "expedite")
	add("deadline", options.deadline ~= "Unknown" and options.deadline)
	add("exclusive", options.exclusive ~= "unset" and options.exclusive ~= "oversubscribe")
	-- sbatch turns this into --cpus-per-task only after the filter has run.
	add("cpus-per-task", ("," .. (options["tres-per-task"] or "")):match(",cpu[=:](%d+)"))
	for _, name in ipairs(COUNT_OPTIONS) do
		add(name, count(options[name]))
	end
	for _, name in ipairs(MEMORY_OPTIONS) do
		-- Slurm gives 0 as "0?".
		add(name, options[name] and options[name]:gsub("%?$", ""))
	end
	for _, name in ipairs(PLACEMENT_OPTIONS) do
		add("placement", options[name] and name .. "=" .. options[name])
	end
	table.insert(words, script and "-- " .. quoted(script) or "")
	return table.concat(words, " ") .. " </dev/null 2>/dev/null"
end

-- { note, name, value, message }, with only the note if nothing changes; nil for odd output.
local function read_answer(text)
	local note, rest = text:match("^(mem%-model%-auto:[%w=,-]+)\n(.*)$")
	local size_mib = note and note:match("[:,]size=(%d+)")
	if not note or size_mib == note:match("[:,]typed=(%d+)") then
		return rest == "" and { note = note } or nil
	end
	local name, number, unit, message =
		rest:match("^%-%-([%l-]+)=([1-9]%d*)([MGT])\n(mem%-model: [ -~]+)\n$")
	if (name == "mem" or name == "mem-per-cpu") and
		number * UNIT_MIB[unit] == tonumber(size_mib or 0) then
		return { note = note, name = name, value = number .. unit, message = message }
	end
end

local function ask(command, options, spec)
	local pipe = assert(io.popen(command_line(command, options, spec)))
	local text = pipe:read(4096)
	pipe:close()
	return read_answer(text or "")
end

local function write_note(path, note)
	local file = assert(io.open(path, "w"))
	local written, reason = file:write(note, "\n")
	assert(file:close())
	assert(written, reason)
end

local function apply(options, offset, settings)
	local path = os.getenv(NOTE_VARIABLE)
	local spec = path and options.type == "sbatch" and offset == 0 and spec_of(options)
	if not spec or not can_be_sized(options) then
		return
	end
	local command = settings.command or "mem-model"
	local answer = assert(ask(command, options, spec), command .. " size gave no answer")
	-- Without the note, the job could not go back to its typed request.
	write_note(path, answer.note)
	if answer.name then
		options[answer.name] = answer.value
		if not count(options.quiet) then
			io.stderr:write(answer.message, "\n")
		end
	end
end

-- Returns what slurm_cli_pre_submit should. A fault never stops a submission.
local function size(options, offset, settings)
	local ran, reason = pcall(apply, options, offset, settings or {})
	if not ran then
		-- sbatch -v shows this.
		slurm.log_verbose("mem-model: %s; the request is unchanged", tostring(reason))
	end
	return slurm.SUCCESS
end

return { size = size }
