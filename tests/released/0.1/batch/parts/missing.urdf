<?xml version='1.0' encoding='utf-8'?>
<robot name="missing">
  <mujoco>
    <compiler strippath="false" fusestatic="false" />
  </mujoco>
  <link name="missing">
    <inertial>
      <origin xyz="0.00300576946 -0.00297055927 -0.00722145219" />
      <mass value="330.220523" />
      <inertia ixx="18.0444453" ixy="-0.0393709864" ixz="-0.0441321622" iyy="39.6060807" iyz="-0.0306021809" izz="36.3128795" />
    </inertial>
    <visual>
      <origin xyz="0.00244230104 -0.00334036782 -0.00760958479" rpy="-2.32533671 -1.57051424 -0.816536355" />
      <geometry>
        <box size="0.622148453 0.517055609 1.02497919" />
      </geometry>
    </visual>
    <visual>
      <origin xyz="0.372982632 0.240967985 0.247406029" rpy="-3.08069974 -1.56445457 1.51330074" />
      <geometry>
        <mesh filename="./missing.urdf.meshes/hull_0.obj" />
      </geometry>
    </visual>
    <collision>
      <origin xyz="0.00244230104 -0.00334036782 -0.00760958479" rpy="-2.32533671 -1.57051424 -0.816536355" />
      <geometry>
        <box size="0.622148453 0.517055609 1.02497919" />
      </geometry>
    </collision>
    <collision>
      <origin xyz="0.372982632 0.240967985 0.247406029" rpy="-3.08069974 -1.56445457 1.51330074" />
      <geometry>
        <mesh filename="./missing.urdf.meshes/hull_0.obj" />
      </geometry>
    </collision>
  </link>
</robot>
