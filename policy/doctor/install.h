/* Whether Slurm will load the plugin, and the plugin will find its programs. */
#ifndef MM_DOCTOR_INSTALL_H
#define MM_DOCTOR_INSTALL_H

#include <stdbool.h>
#include <stdint.h>

#endif
