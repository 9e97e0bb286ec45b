# YOLOv5-tea from scratch, on real photos alone.
architecture: {size: s, sim_sppf: true, bifpn: true, odconv: neck}
steps: 2500
