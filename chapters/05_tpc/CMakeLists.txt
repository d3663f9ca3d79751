kwb_add_chapter(tpc)
