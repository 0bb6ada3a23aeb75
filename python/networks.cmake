# Installs MediaPipe's hand networks and their licence (Apache-2.0) in the wheel.
#
# They come out of their makers' own wheel, which pip fetches from the user's package index. For an
# offline build, PALMCORE_NETWORKS names a folder that holds that wheel or the files taken from it.
set(networks_release mediapipe==0.10.21)
set(networks_wheel mediapipe-0.10.21-cp311-cp311-manylinux_2_28_x86_64.whl)
set(networks_members
    mediapipe/modules/palm_detection/palm_detection_lite.tflite
    mediapipe/modules/hand_landmark/hand_landmark_lite.tflite
    mediapipe/modules/hand_landmark/hand_landmark_full.tflite
    mediapipe-0.10.21.dist-info/LICENSE)
set(networks_hashes
    e9a4aaddf90dda56a87235303cf00e4c2d3fb28725f68fd88772997dac905c18
    048edd3645c9bf7397d19a9f6e3a42957d6e414c9bea6598030a2e9b624156e6
    11c272b891e1a99ab034208e23937a8008388cf11ed2a9d776ed3d01d0ba00e3
    8707eef0533987efc5b155d64761eeb6e20793f50b9bd1a68dad1cf4719d0ed8)

set(unpacked ${CMAKE_CURRENT_BINARY_DIR}/networks)
file(TO_CMAKE_PATH "$ENV{PALMCORE_NETWORKS}" networks_folder)
if(NOT networks_folder)
  set(networks_folder ${unpacked})
  if(NOT EXISTS "${networks_folder}/${networks_wheel}")
    execute_process(
      COMMAND ${Python_EXECUTABLE} -m pip download --quiet --no-deps --only-binary :all:
              --platform manylinux_2_28_x86_64 --python-version 3.11 --dest ${networks_folder}
              ${networks_release})
  endif()
endif()
if(EXISTS "${networks_folder}/${networks_wheel}")
  file(ARCHIVE_EXTRACT INPUT ${networks_folder}/${networks_wheel} DESTINATION ${unpacked}
       PATTERNS ${networks_members})
endif()

foreach(member expected IN ZIP_LISTS networks_members networks_hashes)
  cmake_path(GET member FILENAME name)
  set(found ${networks_folder}/${name})
  if(NOT EXISTS "${found}")
    set(found ${unpacked}/${member})
  endif()
  if(NOT EXISTS "${found}")
    message(FATAL_ERROR "palmcore needs ${name} from ${networks_wheel}, and could not get it. "
                        "Let pip reach a package index, or put that wheel in a folder and set "
                        "the environment variable PALMCORE_NETWORKS to the folder.")
  endif()
  file(SHA256 ${found} actual)
  if(NOT actual STREQUAL expected)
    message(FATAL_ERROR "${found} is not the file that palmcore expects: its SHA-256 is ${actual}")
  endif()
  install(FILES ${found} DESTINATION palmcore/mediapipe)
endforeach()
