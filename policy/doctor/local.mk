mem_model_SOURCES += policy/config/plugstack.c policy/config/plugstack.h
