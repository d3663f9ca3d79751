kwb_add_chapter(octree USES kwb_spatial
                TOGETHER approx.cu batches.cu forest.cu k_nearest.cu octree.cu radius.cu
                         small_clouds.cu sort_lists.cu tree.cu)
if(KWB_BUILD_PROGRAMS)
  target_link_libraries(kwb_octree_host PUBLIC kwb_spatial_host)
endif()
