# Manual pages and completion.
man_MANS = man/mem-model.1 man/mem-model.conf.5 man/mem_model.8

# The pages give this installation's paths.
$(man_MANS): %: %.in Makefile
	$(AM_V_GEN)$(MKDIR_P) $(@D) && sed -e 's|@version[@]|$(PACKAGE_VERSION)|' \
		-e 's|@plugindir[@]|$(plugindir)|' -e 's|@libexecdir[@]|$(libexecdir)|' \
		-e 's|@sysconfdir[@]|$(sysconfdir)|' -e 's|@storedir[@]|$(storedir)|' $< >$@

completiondir = $(datadir)/bash-completion/completions
completion_DATA = contrib/completion/mem-model

CLEANFILES += $(man_MANS)
EXTRA_DIST += $(man_MANS:=.in)
