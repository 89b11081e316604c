<?xml version='1.0' encoding='utf-8'?>
<robot name="same">
  <mujoco>
    <compiler strippath="false" fusestatic="false" />
  </mujoco>
  <link name="same">
    <inertial>
      <origin xyz="0.00236115435 -0.001252182 0.000518698381" />
      <mass value="115.760956" />
      <inertia ixx="3.13908164" ixy="-0.0125298594" ixz="0.00729519612" iyy="10.4810059" iyz="-0.00136979015" izz="12.730234" />
    </inertial>
    <visual>
      <origin xyz="0.00236115435 -0.001252182 0.000518698381" rpy="-2.46186266 -1.56981866 -0.678023762" />
      <geometry>
        <box size="0.214758679 0.528468605 1.01998125" />
      </geometry>
    </visual>
    <collision>
      <origin xyz="0.00236115435 -0.001252182 0.000518698381" rpy="-2.46186266 -1.56981866 -0.678023762" />
      <geometry>
        <box size="0.214758679 0.528468605 1.01998125" />
      </geometry>
    </collision>
  </link>
</robot>
