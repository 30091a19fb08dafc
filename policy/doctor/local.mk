AM_CPPFLAGS += -DMM_PLUGIN_PATH='"$(plugindir)/mem_model.so"'

slurm_conf_sources = \
	policy/config/plugstack.c policy/config/plugstack.h \
	policy/config/slurm-conf.c policy/config/slurm-conf.h

mem_model_SOURCES += $(slurm_conf_sources) \
	policy/cgroup/abilities.c policy/cgroup/abilities.h \
	policy/cli/doctor.c \
	policy/doctor/checks.h \
	policy/doctor/comments.c \
	policy/doctor/exam.c policy/doctor/exam.h \
	policy/doctor/install.c \
	policy/doctor/kernel.c \
	policy/doctor/limits.c \
	policy/doctor/settings.c \
	policy/doctor/slurm.c \
	policy/doctor/store.c \
	policy/doctor/symbol.c policy/doctor/symbol.h

t_libsanitized_a_SOURCES += $(slurm_conf_sources)
unit_tests += t/unit/slurm-conf.test
