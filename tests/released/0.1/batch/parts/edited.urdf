<?xml version='1.0' encoding='utf-8'?>
<robot name="edited">
  <mujoco>
    <compiler strippath="false" fusestatic="false" />
  </mujoco>
  <link name="edited">
    <inertial>
      <origin xyz="-0.00333931931 0.000726657528 0.00120318682" />
      <mass value="171.095575" />
      <inertia ixx="5.43511471" ixy="0.00450943649" ixz="0.0116896798" iyy="16.1748394" iyz="-0.00156067443" izz="18.7248516" />
    </inertial>
    <visual>
      <origin xyz="-0.00333931931 0.000726657528 0.00120318682" rpy="-2.53519556 -1.56972581 -0.60681737" />
      <geometry>
        <box size="0.318079124 0.529172293 1.01649797" />
      </geometry>
    </visual>
    <collision>
      <origin xyz="-0.00333931931 0.000726657528 0.00120318682" rpy="-2.53519556 -1.56972581 -0.60681737" />
      <geometry>
        <box size="0.318079124 0.529172293 1.01649797" />
      </geometry>
    </collision>
  </link>
</robot>
