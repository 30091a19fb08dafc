-- For job_submit.lua: refuses a --mem-model that cannot fit the job's memory request, and can
-- require a request or supply one. See docs/integrations.md.
--
-- It only compares sizes. What it cannot read or cannot know yet passes, and the node judges.
-- luacheck: read globals slurm

local MIB = 2 ^ 20
local LARGEST_BYTES = 2 ^ 50
local WHOLE_SHARE = 1000000
local LONGEST_VALUE = 256
local UNIT_BYTES = { k = 2 ^ 10, m = MIB, g = 2 ^ 30, t = 2 ^ 40 }
local CARRIER = "_SLURM_SPANK_OPTION_mem_model_mem_model="
local LIMITING_MODELS = { shared = true, ["per-task"] = true, auto = true }
-- max comes first, since the others are held to it.
local SIZE_KEYS = { "max", "high", "task-max", "warn" }

local function tell(format, ...)
	-- log_user takes a format, and sizes have percent signs.
	slurm.log_user("%s", "mem-model: " .. format:format(...))
end

-- Sizes are { bytes, text } or { share, text }, as in policy/base/units.c; nil if unreadable.
local function read_size(text)
	local digits, unit = text:lower():match("^(%d*%.?%d*)[ \t]*(.*)$")
	-- As a float, since Lua's integers wrap round.
	local number = digits:find("%d") and tonumber(digits .. "e0")
	local multiple = unit == "" and MIB or UNIT_BYTES[unit:match("^(%a)i?b?$")]
	text = text:gsub("%s", "")
	if number and unit == "%" and number <= 10000 then
		-- Scaled as text, which keeps a half exact.
		return { share = math.floor(tonumber(digits .. "e4") + 0.5), text = text }
	elseif number and multiple and number * multiple <= LARGEST_BYTES then
		return { bytes = math.floor(number * multiple + 0.5), text = text }
	end
end

local function bytes_of(size, request_bytes)
	if size.bytes then
		return size.bytes
	end
	return math.floor(request_bytes / WHOLE_SHARE) * 1.0 * size.share +
		math.floor(request_bytes % WHOLE_SHARE * size.share / WHOLE_SHARE)
end

-- Whole MiB, rounded down, in a form that --mem takes too.
local function size_text(bytes)
	local mib = math.floor(bytes / MIB)
	if mib > 0 and mib % 1024 == 0 then
		return ("%.0fG"):format(mib / 1024)
	end
	return ("%.0fM"):format(mib)
end

local function trim(text)
	return text:match("^%s*(.-)%s*$")
end

local function word_of(text)
	return (trim(text):lower():gsub("_", "-"))
end

-- { model, keys (in order), texts, sizes }, or nil if there is nothing that we can judge.
local function read_spec(text)
	-- The text comes back in our message, so it must be safe on a terminal.
	if #text > LONGEST_VALUE or text:find("[^%s -~]") then
		return nil
	end
	local model, settings = text:match("^([^,]*)(.*)$")
	local spec = { model = word_of(model), keys = {}, texts = {}, sizes = {} }
	for setting in settings:gmatch("[^,%s][^,]*") do
		local key, value = setting:match("^([^=]*)=(.*)$")
		key = key and word_of(key)
		if not key or key:find("[^%l-]") or spec.texts[key] or
			key ~= "history" and value:find("[^%w%s.:%%_+-]") then
			return nil
		end
		table.insert(spec.keys, key)
		-- Only in a label do spaces matter.
		spec.texts[key] = trim(value):gsub("%s", key == "history" and " " or "")
		spec.sizes[key] = read_size(trim(value))
	end
	return LIMITING_MODELS[spec.model] and spec or nil
end

local function spec_text(spec)
	local parts = { spec.model }
	for _, key in ipairs(spec.keys) do
		table.insert(parts, key .. "=" .. spec.texts[key])
	end
	local text = table.concat(parts, ",")
	-- Users paste it into a shell.
	return text:find("[^%w,=.:%%_+/-]") and "'" .. text:gsub("'", [['\'']]) .. "'" or text
end

-- Not from job_desc.environment: only sbatch sends that, and --export thins it.
local function spec_of(job)
	-- Slurm numbers this list from 0.
	for _, entry in pairs(job.spank_job_env or {}) do
		if entry:sub(1, #CARRIER) == CARRIER then
			return read_spec(entry:sub(#CARRIER + 1))
		end
	end
end

-- Slurm marks an unset count in several ways.
local function count(value)
	local unset = value == 0 or value == slurm.NO_VAL16 or value == slurm.NO_VAL or
		value == 0xffff
	return not unset and value or nil
end

local function may_get_whole_nodes(job, partitions)
	if job.shared == 0 or job.core_spec or job.reservation then
		return true
	end
	local named = job.partition and "," .. job.partition .. ","
	for name, partition in pairs(partitions) do
		local chosen = named and named:find("," .. name .. ",", 1, true) or
			not named and partition.flag_default == 1
		if chosen and partition.max_share == 0 then
			return true
		end
	end
	return false
end

-- With these, the number of CPUs follows from the node's layout or from its GPUs.
local function cpus_depend_on_node(job)
	for _, field in ipairs({ "sockets_per_node", "cores_per_socket", "threads_per_core",
		"ntasks_per_socket", "ntasks_per_core", "ntasks_per_tres" }) do
		if count(job[field]) then
			return true
		end
	end
	return job.cpus_per_tres or job.tres_per_job or job.tres_per_node or job.tres_per_socket or
		(job.tres_per_task or ""):gsub("^cpu[=:]%d+$", "") ~= ""
end

-- The most CPUs that the job can get on one node, or nil if only the scheduler can tell.
local function most_cpus(job, partitions, site)
	if site.whole_nodes or may_get_whole_nodes(job, partitions) or cpus_depend_on_node(job) then
		return nil
	end
	local all, per_node = count(job.num_tasks), count(job.ntasks_per_node)
	local tasks = per_node or 1
	if all and (not per_node or all > per_node * (count(job.max_nodes) or all)) then
		tasks = math.max(all - (count(job.min_nodes) or 1) + 1, 1)
	end
	local per_task = count(job.cpus_per_task) or 1
	if (count(job.pn_min_cpus) or 1) > tasks * per_task then
		return nil
	end
	return tasks * math.ceil(per_task / site.threads_per_core) * site.threads_per_core
end

-- What a node may allocate: { least_bytes, most_bytes, text, cpus }, or nil if anything.
local function request_of(job, partitions, site)
	local mib = job.min_mem_per_node or job.min_mem_per_cpu or 0
	local bytes = mib * MIB
	if bytes == 0 or bytes > LARGEST_BYTES or job.mem_per_tres then
		return nil
	elseif job.min_mem_per_node then
		return { least_bytes = bytes, most_bytes = bytes,
			text = "--mem=" .. size_text(bytes) }
	end
	local cpus = most_cpus(job, partitions, site)
	return { least_bytes = bytes, most_bytes = cpus and bytes * cpus or LARGEST_BYTES,
		text = "--mem-per-cpu=" .. size_text(bytes), cpus = cpus }
end

local function ceiling_bytes(site, request_bytes)
	return math.max(bytes_of(site.ceiling, request_bytes), site.floor.bytes)
end

-- Whether the key is too large for max, or with no max for the ceiling, whatever is allocated.
local function overshoots(key, size, max, request, site)
	for _, request_bytes in ipairs({ request.least_bytes, request.most_bytes }) do
		local limit = max and bytes_of(max, request_bytes) or
			ceiling_bytes(site, request_bytes)
		local bytes = bytes_of(size, request_bytes)
		if bytes < limit or bytes == limit and key ~= "warn" then
			return false
		end
	end
	return true
end

-- The first key that cannot fit, and max if that is what it does not fit under.
local function find_conflict(spec, request, site)
	for _, key in ipairs(SIZE_KEYS) do
		local size, max = spec.sizes[key], key ~= "max" and spec.sizes.max or nil
		-- A share in warn is of max, so it always fits.
		if size and not (key == "warn" and size.share) then
			if max and overshoots(key, size, max, request, site) then
				return key, max
			elseif overshoots(key, size, nil, request, site) then
				return key
			end
		end
	end
end

local function describe(spec, key, max, request, site)
	local limit = request.text
	if request.cpus then
		limit = ("%s on at most %.0f CPU%s a node"):format(limit, request.cpus,
			request.cpus == 1 and "" or "s")
	end
	if max then
		limit = ("max=%s, given %s"):format(max.text, limit)
	elseif request.most_bytes == LARGEST_BYTES then
		limit = ("%s of %s"):format(site.ceiling.text, limit)
	elseif ceiling_bytes(site, request.most_bytes) ~= request.least_bytes then
		limit = ("the %s allowed for %s"):format(
			size_text(ceiling_bytes(site, request.most_bytes)), limit)
	end
	return ("%s=%s is %s %s"):format(key, spec.texts[key],
		key == "warn" and "not under" or "above", limit)
end

-- Corrections stay within the request, since some nodes may allow no more.
local function safe_share(site)
	return math.min(site.ceiling.share, WHOLE_SHARE)
end

-- A higher --mem that holds the spec as it stands, or nil if none does.
local function raised_request(spec, request, site)
	local max, bytes = spec.sizes.max, 0
	local share = math.min(safe_share(site), max and max.share or WHOLE_SHARE)
	for _, key in ipairs(SIZE_KEYS) do
		local wanted = spec.sizes[key] and spec.sizes[key].bytes or 0
		bytes = math.max(bytes, key == "warn" and wanted / 0.9 or wanted)
	end
	bytes = math.ceil(bytes / share * WHOLE_SHARE / MIB) * MIB
	if bytes > request.least_bytes and bytes <= LARGEST_BYTES and
		not find_conflict(spec, { least_bytes = bytes, most_bytes = bytes }, site) then
		return "--mem=" .. size_text(bytes)
	end
end

-- Changes the spec until it fits the request.
local function lower(spec, request, site)
	local bytes = bytes_of({ share = safe_share(site) }, request.least_bytes)
	local whole = size_text(math.max(bytes, site.floor.bytes))
	if request.most_bytes > request.least_bytes and bytes >= site.floor.bytes then
		whole = ("%g%%"):format(safe_share(site) * 100 / WHOLE_SHARE)
	end
	for _ in ipairs(SIZE_KEYS) do
		local key = find_conflict(spec, request, site)
		if key then
			local max = key ~= "max" and spec.sizes.max
			spec.texts[key] = key == "warn" and "90%" or max and max.text or whole
			spec.sizes[key] = read_size(spec.texts[key])
		end
	end
end

local function fits(spec, request, site)
	local key, max = find_conflict(spec, request, site)
	if not key then
		return true
	end
	local typed, raised = spec_text(spec), raised_request(spec, request, site)
	tell("%s", describe(spec, key, max, request, site))
	lower(spec, request, site)
	tell("  use: %s --mem-model=%s", request.text, spec_text(spec))
	if raised then
		tell("  or:  %s --mem-model=%s", raised, typed)
	end
	return false
end

local function size_option(kind)
	return function(value)
		local size = read_size(tostring(value))
		return size and (size[kind] or 0) >= (kind == "bytes" and MIB or 1) and size or nil
	end
end

local function flag_option(value)
	if type(value) == "boolean" then
		return value
	end
end

local function count_option(value)
	return type(value) == "number" and value >= 1 and value % 1 == 0 and value or nil
end

local OPTIONS = {
	ceiling = { read = size_option("share"), default = "100%", example = '"150%"' },
	floor = { read = size_option("bytes"), default = "64M" },
	require_mem = { read = flag_option },
	default_mem = { read = size_option("bytes") },
	default_mem_per_cpu = { read = size_option("bytes") },
	threads_per_core = { read = count_option, default = 2 },
	whole_nodes = { read = flag_option },
}

local function read_site(options)
	local site = {}
	for name, option in pairs(OPTIONS) do
		site[name] = option.default and option.read(option.default)
	end
	for name, value in pairs(options) do
		if not OPTIONS[name] then
			error(("unknown option %s"):format(tostring(name)), 0)
		end
		site[name] = OPTIONS[name].read(value)
		if site[name] == nil then
			local example = OPTIONS[name].example
			local hint = example and " (write it as " .. example .. ")" or ""
			error(("%s cannot be %s%s"):format(name, tostring(value), hint), 0)
		end
	end
	if site.default_mem and site.default_mem_per_cpu or
		site.require_mem and (site.default_mem or site.default_mem_per_cpu) then
		error("give only one of require_mem, default_mem and default_mem_per_cpu", 0)
	end
	return site
end

local function supply_default(job, site)
	local size = site.default_mem or site.default_mem_per_cpu
	if size then
		local mib = math.ceil(size.bytes / MIB)
		job[site.default_mem and "min_mem_per_node" or "min_mem_per_cpu"] = mib
		tell("no memory was requested, so the job gets %s=%s",
			site.default_mem and "--mem" or "--mem-per-cpu", size_text(mib * MIB))
	end
end

local function accepts(job, partitions, options)
	local site = read_site(options)
	if not (job.min_mem_per_node or job.min_mem_per_cpu or job.mem_per_tres) then
		if site.require_mem then
			tell("this cluster needs a memory request; add --mem (for each node), " ..
				"--mem-per-cpu or --mem-per-gpu, such as --mem=2G")
			return false
		end
		supply_default(job, site)
	end
	local spec = spec_of(job)
	local request = spec and request_of(job, partitions, site)
	return not request or fits(spec, request, site)
end

-- Returns what slurm_job_submit should. A fault here or in the options never refuses a job.
local function check(job_desc, part_list, options)
	local ran, outcome = pcall(accepts, job_desc, part_list, options or {})
	if not ran then
		slurm.log_error("mem_model_submit.lua: %s; the job passes unchecked",
			tostring(outcome))
	elseif not outcome then
		-- Slurm 22.05 does not give Lua this code.
		return slurm.ESLURM_INVALID_TASK_MEMORY or slurm.ERROR
	end
	return slurm.SUCCESS
end

return { check = check }
