kwb_add_chapter(octree USES kwb_spatial)
if(KWB_BUILD_PROGRAMS)
  target_link_libraries(kwb_octree_host PUBLIC kwb_spatial_host)
endif()
