cmake_minimum_required(VERSION 3.20)
project(bond)

find_package(ament_cmake REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(std_msgs REQUIRED)

# The wheels export include paths that exist only where they were built.
foreach(p std_msgs builtin_interfaces)
  set_target_properties(${p}::${p}__rosidl_generator_py PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "")
endforeach()

rosidl_generate_interfaces(bond msg/Status.msg DEPENDENCIES std_msgs)
ament_package()
