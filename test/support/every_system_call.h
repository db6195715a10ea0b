/* For a program that defines pfa_system_call. The calls that give pages back then come to it too.
 */
#pragma once

#include "alloc/base/kernel.h"
#include "alloc/pages/release.h"

__attribute__((constructor)) static void pass_libc_by(void)
{
    pfa_page_calls = (struct page_calls){ 0 };
}
