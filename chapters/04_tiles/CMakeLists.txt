kwb_add_chapter(tiles
                TOGETHER bands.cu depth_order.cu devices.cu job.cu pair_sort.cu patch_bins.cu
                         patch_pairs.cu patch_sort.cu sample_sort.cu split_patches.cu tiles.cu)
