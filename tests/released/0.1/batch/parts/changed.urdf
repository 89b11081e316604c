<?xml version='1.0' encoding='utf-8'?>
<robot name="changed">
  <mujoco>
    <compiler strippath="false" fusestatic="false" />
  </mujoco>
  <link name="changed">
    <inertial>
      <origin xyz="0.00190648205 -0.00179391559 0.00281028628" />
      <mass value="230.005482" />
      <inertia ixx="8.85090698" ixy="-0.0634467171" ixz="-0.0348463104" iyy="23.5995508" iyz="-0.0284070199" izz="25.6657668" />
    </inertial>
    <visual>
      <origin xyz="0.000629815426 -0.0025266184 0.00228251974" rpy="2.88407889 -1.5698385 0.257073227" />
      <geometry>
        <box size="0.420029608 0.532502037 1.02518615" />
      </geometry>
    </visual>
    <visual>
      <origin xyz="0.415479234 0.236508734 0.174118481" rpy="-2.30545337 -1.53840922 -0.842033241" />
      <geometry>
        <mesh filename="./changed.urdf.meshes/hull_0.obj" />
      </geometry>
    </visual>
    <collision>
      <origin xyz="0.000629815426 -0.0025266184 0.00228251974" rpy="2.88407889 -1.5698385 0.257073227" />
      <geometry>
        <box size="0.420029608 0.532502037 1.02518615" />
      </geometry>
    </collision>
    <collision>
      <origin xyz="0.415479234 0.236508734 0.174118481" rpy="-2.30545337 -1.53840922 -0.842033241" />
      <geometry>
        <mesh filename="./changed.urdf.meshes/hull_0.obj" />
      </geometry>
    </collision>
  </link>
</robot>
