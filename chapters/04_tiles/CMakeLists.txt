kwb_add_chapter(tiles)
