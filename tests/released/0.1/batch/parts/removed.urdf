<?xml version='1.0' encoding='utf-8'?>
<robot name="removed">
  <mujoco>
    <compiler strippath="false" fusestatic="false" />
  </mujoco>
  <link name="removed">
    <inertial>
      <origin xyz="0.00240392748 -0.00228519615 -0.00179802141" />
      <mass value="288.40143" />
      <inertia ixx="13.3782859" ixy="-0.10133013" ixz="-0.0994307468" iyy="32.445353" iyz="-0.0864562995" izz="32.5781447" />
    </inertial>
    <visual>
      <origin xyz="0.00410489595 -0.000876973457 -0.000458967259" rpy="2.90695357 -1.57052871 0.234189462" />
      <geometry>
        <box size="0.523224507 0.528229345 1.03696672" />
      </geometry>
    </visual>
    <visual>
      <origin xyz="-0.266042748 -0.226154495 -0.214460398" rpy="1.05984197 -1.54582143 -1.0590563" />
      <geometry>
        <mesh filename="./removed.urdf.meshes/hull_0.obj" />
      </geometry>
    </visual>
    <collision>
      <origin xyz="0.00410489595 -0.000876973457 -0.000458967259" rpy="2.90695357 -1.57052871 0.234189462" />
      <geometry>
        <box size="0.523224507 0.528229345 1.03696672" />
      </geometry>
    </collision>
    <collision>
      <origin xyz="-0.266042748 -0.226154495 -0.214460398" rpy="1.05984197 -1.54582143 -1.0590563" />
      <geometry>
        <mesh filename="./removed.urdf.meshes/hull_0.obj" />
      </geometry>
    </collision>
  </link>
</robot>
