/* The wrappers include this when ccache runs them. On finding __TIME__ here, ccache no longer trusts the source files
   alone, and asks for the preprocessed source, which then has a fingerprint of the tracing settings. */
#ifdef __MEMREEL_FINGERPRINT__
#pragma GCC system_header
#ident __MEMREEL_FINGERPRINT__
#endif
