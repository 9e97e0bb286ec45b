<?xml version="1.0" encoding="UTF-8"?>
<!-- Fast DDS's 0.5 MB of shared memory loses most large images. This gives a sender 32 MB.
     It lists no network transport, so it leaves the discovery range as it is. -->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>images</transport_id>
      <type>SHM</type>
      <segment_size>33554432</segment_size>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="large_images" is_default_profile="true">
    <rtps>
      <!-- A new node sometimes misses the camera's greeting, and would wait 3 s for the next. -->
      <builtin>
        <discovery_config>
          <leaseAnnouncement>
            <sec>0</sec>
            <nanosec>500000000</nanosec>
          </leaseAnnouncement>
        </discovery_config>
      </builtin>
      <!-- Used when ROS stays on localhost, which turns the built-in transports off. -->
      <userTransports>
        <transport_id>images</transport_id>
      </userTransports>
      <!-- Otherwise the built-in shared memory is used, and is twice this size. -->
      <sendSocketBufferSize>16777216</sendSocketBufferSize>
    </rtps>
  </participant>
</profiles>
