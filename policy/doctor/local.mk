slurm_conf_sources = \
	policy/config/plugstack.c policy/config/plugstack.h \
	policy/config/slurm-conf.c policy/config/slurm-conf.h

mem_model_SOURCES += $(slurm_conf_sources)

t_libsanitized_a_SOURCES += $(slurm_conf_sources)
unit_tests += t/unit/slurm-conf.test
