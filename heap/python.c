/* CPython's calls for this allocate and may fail, so its structs are read directly. */
#include "python.h"

#include "peek.h"
#include "publish.h"

#include "base/units.h"

#include <string.h>

#define WEAK __attribute__((weak))

extern const unsigned long Py_Version WEAK; /* from 3.11 */
extern const char PyCode_Type WEAK, PyUnicode_Type WEAK;
/* Only in the free-threaded build, whose objects are laid out differently. */
extern const char is_free_threaded __asm__("_Py_DecRefShared") WEAK;
extern int Py_IsInitialized(void) WEAK;
extern int PyGILState_Check(void) WEAK;
extern void *PyGILState_GetThisThreadState(void) WEAK;

#define MAX_FRAMES 32
#define TYPE_OFFSET 8
#define LENGTH_OFFSET 16
#define STATE_OFFSET 32
#define STATE_IS_COMPACT 0x20
#define STATE_IS_ASCII 0x40
/* From 3.14, the low bits of a frame's references are flags. */
#define TAG_BITS 3

/* Offsets on 64-bit Linux. A build that differs fails the checks of the objects' types. */
static const struct layout {
	uint8_t last_minor;
	uint8_t frame; /* in the thread's state */
	int8_t inner_frame; /* in what that points to; -1 if it is the frame itself */
	uint8_t previous, code; /* in a frame */
	uint8_t file, name; /* in its code */
	uint8_t ascii, text; /* the characters of a string */
} layouts[] = {
	{ 10, 24, -1, 24, 32, 104, 112, 48, 72 },
	{ 11, 56, 8, 48, 32, 112, 120, 48, 72 },
	{ 12, 56, 0, 8, 0, 112, 120, 40, 56 },
	{ 14, 72, -1, 8, 0, 112, 120, 40, 56 },
};

static const struct layout *layout;
static MM_THREAD_LOCAL bool is_main_thread;

/* Pages that were readable. What a running frame points to stays, so that saves most checks. */
static uint64_t pages[256];

static bool is_readable(uint64_t address)
{
	uint64_t page = address / MM_PEEK_PAGE_BYTES;
	uint64_t *slot = &pages[(page ^ page >> 11) % MM_COUNT(pages)];

	if (page != 0 && __atomic_load_n(slot, __ATOMIC_RELAXED) == page)
		return true;
	if (!mm_is_readable(address))
		return false;
	__atomic_store_n(slot, page, __ATOMIC_RELAXED);
	return true;
}

static uint64_t peek(uint64_t address)
{
	return mm_peek(address, is_readable);
}

void mm_python_forget(uint64_t start, uint64_t bytes)
{
	for (uint64_t *slot = pages; layout && slot < pages + MM_COUNT(pages); slot++)
		if (__atomic_load_n(slot, __ATOMIC_RELAXED) * MM_PEEK_PAGE_BYTES - start < bytes)
			__atomic_store_n(slot, 0, __ATOMIC_RELAXED);
}

void mm_python_prepare(void)
{
	unsigned long minor = &Py_Version ? (Py_Version >> 16) - 0x300 : 0;

	is_main_thread = true;
	if (!&PyCode_Type || !&PyUnicode_Type || !Py_IsInitialized || !PyGILState_Check ||
	    !PyGILState_GetThisThreadState || &is_free_threaded)
		return;
	for (size_t i = MM_COUNT(layouts); i-- > 0 && minor <= layouts[i].last_minor;)
		layout = &layouts[i];
}

/* The start of a string, with '?' for what is not ASCII. False if it is no string. */
static bool read_string(uint64_t object, char *text, size_t size)
{
	uint64_t state = peek(object + STATE_OFFSET);
	uint64_t width = state >> 2 & 7;
	uint64_t at = object + (state & STATE_IS_ASCII ? layout->ascii : layout->text);
	uint64_t length = mm_min(peek(object + LENGTH_OFFSET), size - 1);

	if (peek(object + TYPE_OFFSET) != (uintptr_t)&PyUnicode_Type ||
	    !(state & STATE_IS_COMPACT) || width == 0 || width > 4 || !is_readable(at) ||
	    !is_readable(at + length * width))
		return false;
	for (const uint8_t *bytes = (const uint8_t *)at; /* NOLINT(performance-no-int-to-ptr) */
	     length-- > 0; bytes += width)
		*text++ = (char)(*bytes > 127 || (width > 1 && bytes[1]) ? '?' : *bytes);
	*text = '\0';
	return true;
}

static bool is_users(const char *file)
{
	static const char *const marks[] = { "/lib/python3", "/lib64/python3", "-packages/",
					     "<frozen ", "<__" };

	for (size_t i = 0; i < MM_COUNT(marks); i++)
		if (strstr(file, marks[i]))
			return false;
	return true;
}

/* The main thread frees the others' frames at exit, but only while it has the GIL. */
static uint64_t current_frame(void)
{
	uint64_t frame;

	if (!layout || !Py_IsInitialized() || !(is_main_thread || PyGILState_Check()))
		return 0;
	frame = peek((uintptr_t)PyGILState_GetThisThreadState() + layout->frame);
	return layout->inner_frame < 0 ? frame : peek(frame + (uint64_t)layout->inner_frame);
}

void mm_python_function(char *name, size_t size)
{
	uint64_t frame = current_frame();
	char text[256];

	for (int i = 0; frame && i < MAX_FRAMES; i++, frame = peek(frame + layout->previous)) {
		uint64_t code = peek(frame + layout->code) & ~(uint64_t)TAG_BITS;

		/* Names such as <listcomp> and <module> would not tell the user where to look. */
		if (peek(code + TYPE_OFFSET) == (uintptr_t)&PyCode_Type &&
		    read_string(peek(code + layout->file), text, sizeof(text)) && is_users(text) &&
		    read_string(peek(code + layout->name), text, size) && *text != '<') {
			memcpy(name, text, strlen(text) + 1);
			return;
		}
	}
}
