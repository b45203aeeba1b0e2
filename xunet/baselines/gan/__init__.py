"""ReDirTrans-GAN, and the frozen e4e and StyleGAN2 whose codes it edits."""
