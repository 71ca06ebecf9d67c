#include "base/piece.h"

#include "base/memory.h"

void piece_open(struct piece *piece)
{
    *piece = (struct piece){ 0 };
    piece->stream = open_memstream(&piece->text, &piece->bytes);
    if (!piece->stream)
        memory_exhausted();
}

void piece_close(struct piece *piece)
{
    if (ferror(piece->stream) || fclose(piece->stream) != 0)
        memory_exhausted();
    piece->stream = NULL;
}
