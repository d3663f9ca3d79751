kwb_add_chapter(pooling)
