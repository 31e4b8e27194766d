/* Finds the functions that the library stands in for. It links to none of them, so it costs
 * nothing in the shells and launchers that inherit LD_PRELOAD. */
#include "tests/virtual_gpus/library/internal.h"

#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static any_function as_function(void *symbol, const char *name) {
    if (symbol == NULL) {
        give_up("cannot find the real %s", name);
    }
    any_function function;
    memcpy((void *)&function, (const void *)&symbol, sizeof function);
    return function;
}

any_function find_function(void *library, const char *name) {
    return as_function(dlsym(library, name), name);
}

any_function find_real(_Atomic(any_function) *cache, const char *name) {
    if (*cache == NULL) {
        *cache = find_function(RTLD_NEXT, name);
    }
    return *cache;
}

any_function find_in_driver(_Atomic(any_function) *cache, const char *name) {
    if (*cache == NULL) {
        void *symbol = NULL;
        (void)REAL(cudaGetDriverEntryPointByVersion)(name, &symbol, CUDART_VERSION,
                                                     cudaEnableDefault, NULL);
        *cache = as_function(symbol, name);
    }
    return *cache;
}

static uintptr_t dynamic_entry(const struct link_map *map, int64_t tag) {
    const Elf64_Dyn *entry = map->l_ld;
    while (entry->d_tag != DT_NULL && entry->d_tag != tag) {
        entry++;
    }
    return entry->d_un.d_ptr;
}

/* Changes one entry of a loaded library's table of imported functions, if it has that entry. */
void redirect_import(void *library, const char *name, any_function replacement) {
    struct link_map *map = NULL;
    if (dlinfo(library, RTLD_DI_LINKMAP, (void *)&map) != 0) {
        give_up("cannot examine a library: %s", dlerror());
    }
    const Elf64_Sym *symbols = (const Elf64_Sym *)dynamic_entry(map, DT_SYMTAB);
    const char *names = (const char *)dynamic_entry(map, DT_STRTAB);
    const Elf64_Rela *imports = (const Elf64_Rela *)dynamic_entry(map, DT_JMPREL);
    const uintptr_t page = (uintptr_t)sysconf(_SC_PAGESIZE);
    for (size_t i = 0; i < dynamic_entry(map, DT_PLTRELSZ) / sizeof *imports; i++) {
        const uintptr_t slot = map->l_addr + imports[i].r_offset;
        if (strcmp(names + symbols[ELF64_R_SYM(imports[i].r_info)].st_name, name) == 0 &&
            mprotect((void *)(slot / page * page), page, PROT_READ | PROT_WRITE) == 0) {
            *(any_function *)slot = replacement;
        }
    }
}
